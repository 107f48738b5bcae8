"""The frame around every change to records: locks before, consequences and versions after."""

from collections.abc import Iterator
from contextlib import contextmanager
from uuid import UUID

from django.db import transaction
from django.utils.translation import gettext as _

from agents.access import locks
from agents.access.actor import Actor
from agents.access.roles import Right
from agents.core.errors import Forbidden, StaleVersion
from agents.memory import consequences, timeline
from agents.memory.edit import Edit
from agents.memory.models import Record
from agents.memory.reading import get_record


@contextmanager
def editing(actor: Actor, subject_id: UUID | None) -> Iterator[Edit]:
    """Use it in a transaction that has joined or excluded the workspace's writers."""
    locks.lock_memory(actor.workspace_id, subject_id)
    edit = Edit(actor)
    yield edit
    timeline.line_up(edit)
    consequences.follow(edit)
    edit.write_versions()


@contextmanager
def editing_record(
    actor: Actor, record_id: UUID, version: int | None, right: Right = Right.REMEMBER
) -> Iterator[tuple[Edit, Record]]:
    """A transaction in which the actor may change the record, and it is still at that version."""
    actor.require(right)
    with transaction.atomic():
        locks.join_writers(actor.workspace_id)
        with editing(actor, get_record(actor, record_id).subject_id) as edit:
            record = edit.own(get_record(actor, record_id))  # Again, now that it can't change.
            check_may_change(actor, record)
            if version not in (None, record.version):
                raise StaleVersion(record.version)
            yield edit, record


def check_may_change(actor: Actor, record: Record) -> None:
    if record.subject_id is not None:
        return
    if actor.subject_id:
        raise Forbidden(_("Access that is bound to a subject can't change shared records."))
    if record.decided_at and not actor.may(Right.OPERATE):
        raise Forbidden(_("A person wrote this shared record. Only an operator can change it."))
