"""An agent found a record wrong when it used it. That is for a person to decide."""

from uuid import UUID

from django.db import transaction

from agents.access import locks
from agents.access.actor import Actor
from agents.access.roles import Right
from agents.memory import objections
from agents.memory.editing import editing
from agents.memory.objections import Objection
from agents.memory.reading import get_record
from agents.memory.vocabulary import Ground, Request


@transaction.atomic
def report_wrong(actor: Actor, record_id: UUID, *, seen_version: int) -> None:
    """Opens a dispute, during which the record stays in force.

    It does nothing if the record has since been corrected, decided on or taken out of force, or if
    it is shared and the actor is bound to a subject.
    """
    actor.require(Right.REMEMBER)
    locks.join_writers(actor.workspace_id)
    record = get_record(actor, record_id)
    if record.is_shared and actor.subject_id:
        return
    with editing(actor, record.lock_owner) as edit:
        record = edit.own(get_record(actor, record_id))
        is_as_seen = record.versions.filter(
            version=seen_version,
            fingerprint=record.fingerprint,
            wording=record.wording,
            decided_at=record.decided_at,
        ).exists()
        if is_as_seen and record.holds_at(edit.now):
            objections.open_dispute(edit, Objection(record, Ground.REPORTED_WRONG), Request.RETRACT)
