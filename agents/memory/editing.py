"""The frame around every change to records: locks before, consequences and versions after."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from uuid import UUID

from django.db import transaction
from django.utils.translation import gettext as _

from agents.access import locks
from agents.access.actor import Actor
from agents.access.roles import Right
from agents.core.errors import Forbidden, StaleVersion
from agents.memory import consequences, evidence, timeline
from agents.memory.claims import Citation
from agents.memory.edit import Edit
from agents.memory.models import Record
from agents.memory.reading import get_record

# What later apps do once an edit is settled, in its transaction and under its lock.
on_edited: list[Callable[[Edit], None]] = []


@contextmanager
def editing(actor: Actor, lock_owner: UUID | None) -> Iterator[Edit]:
    """Use it in a transaction that has joined or excluded the workspace's writers."""
    locks.lock_memory(actor.workspace_id, lock_owner)
    edit = Edit(actor)
    yield edit
    timeline.line_up(edit)
    consequences.follow(edit)
    edit.write_versions()
    for follow in on_edited:
        follow(edit)


@contextmanager
def editing_record(
    actor: Actor,
    record_id: UUID,
    version: int | None,
    right: Right = Right.REMEMBER,
    *,
    citing: Sequence[Citation] = (),
) -> Iterator[tuple[Edit, Record]]:
    """A transaction in which the actor may change the record, and it is still at that version."""
    actor.require(right)
    with transaction.atomic():
        locks.join_writers(actor.workspace_id)
        lock_owner = get_record(actor, record_id).lock_owner
        evidence.restore_cited(actor, citing)
        with editing(actor, lock_owner) as edit:
            record = edit.own(get_record(actor, record_id))  # Again, now that it can't change.
            check_may_change(actor, record)
            if version not in (None, record.version) or record.lock_owner != lock_owner:
                raise StaleVersion(record.version)
            yield edit, record


def check_may_change(actor: Actor, record: Record) -> None:
    if not record.is_shared:
        return
    if actor.subject_id:
        raise Forbidden(_("Access that is bound to a subject can't change shared records."))
    if record.decided_at and not actor.may(Right.OPERATE):
        raise Forbidden(_("A person wrote this shared record. Only an operator can change it."))
