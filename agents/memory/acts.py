"""The acts that change whether a record holds: confirm, expire, retract and restore."""

from copy import copy
from datetime import datetime
from uuid import UUID

from django.utils import timezone
from django.utils.translation import gettext as _

from agents.access.actor import Actor
from agents.access.roles import Right
from agents.core.errors import Conflict
from agents.memory import (
    consequences,
    contradictions,
    documents,
    objections,
    rulings,
    timeline,
)
from agents.memory.candidates import Candidate, waits
from agents.memory.claims import check_period
from agents.memory.derivation import current_source_versions
from agents.memory.edit import Edit
from agents.memory.editing import editing_record
from agents.memory.models import Record
from agents.memory.objections import Objection, Voice
from agents.memory.perishable import REVIEW_INTERVAL
from agents.memory.reading import get_record
from agents.memory.reconcile import Outcome, Result, audited
from agents.memory.status import status_of
from agents.memory.vocabulary import (
    BELIEVED,
    Act,
    Ground,
    Request,
    Standing,
    Status,
    Verdict,
)


def confirm(
    actor: Actor, record_id: UUID, *, version: int, review_after: datetime | None = None
) -> Result:
    """Still true. It also decides any dispute that the record is part of, in its favour."""
    with editing_record(actor, record_id, version, Right.DECIDE) as (edit, record):
        if status_of(record, edit.now) in (Status.RETRACTED, Status.EXPIRED, Status.SUPERSEDED):
            raise _wrong_status(edit, record)
        if dispute := record.challenges.filter(closed_at=None, request=Request.CORRECT).first():
            record = rulings.accept_correction(edit, dispute)
        edit.revise(
            record,
            Act.CONFIRM,
            review_after=review_after
            or max(edit.now + REVIEW_INTERVAL, record.review_after or edit.now),
            source_versions=current_source_versions(record),
        )
        if record.standing == Standing.PROPOSED and not record.is_document:
            contradictions.settle_approved(edit, record)
        rulings.uphold(edit, record, Act.CONFIRM)
        return _done(edit, record, Act.CONFIRM)


def expire(
    actor: Actor, record_id: UUID, *, version: int, valid_to: datetime | None = None
) -> Result:
    """No longer applies, from now or from a date."""
    with editing_record(actor, record_id, version) as (edit, record):
        is_open = record.standing in (*BELIEVED, Standing.SUSPENDED)
        if not is_open or record.has_ended(edit.now):
            raise _wrong_status(edit, record)
        check_period(record.valid_from, valid_to)
        ends_at = valid_to or max(edit.now, record.valid_from)
        if _is_protected(edit, record):
            return _disputed(edit, record, Request.EXPIRE, effective_at=ends_at)
        rulings.expire(edit, record, ends_at)
        return _done(edit, record, Act.EXPIRE)


def retract(actor: Actor, record_id: UUID, *, version: int) -> Result:
    """Was never true. What it had superseded holds again."""
    with editing_record(actor, record_id, version) as (edit, record):
        if record.standing == Standing.RETRACTED:
            raise _wrong_status(edit, record)
        if _is_protected(edit, record):
            return _disputed(edit, record, Request.RETRACT)
        rulings.retract(edit, record)
        return _done(edit, record, Act.RETRACT)


def restore(actor: Actor, record_id: UUID, *, version: int) -> Result:
    """Undo an expiry or a retraction. An agent's call is judged as a new write would be."""
    with editing_record(actor, record_id, version) as (edit, record):
        documents.check_is_no_wish(record)
        has_expiry = (record.ends_at or record.kept_until) and record.standing != Standing.PROPOSED
        if record.standing != Standing.RETRACTED and not has_expiry:
            raise _wrong_status(edit, record)
        if _is_protected(edit, record):
            return _disputed(edit, record, Request.RESTORE)
        if actor.may(Right.DECIDE):
            rulings.restore(edit, record)
            return _done(edit, record, Act.RESTORE)
        draft, fields = copy(record), rulings.once_restored(edit, record)
        vars(draft).update(fields)
        objection = objections.find(draft, Voice())
        if objection:
            standing = objections.challenger_standing(objection)
        elif not _was_in_line(record) and waits(edit, Candidate(draft, [], dated=True)):
            standing = Standing.PROPOSED
        else:
            standing = Standing.SUSPENDED if record.review_reason else Standing.ACCEPTED
        if standing == Standing.ACCEPTED:
            timeline.split_around(edit, draft)
        edit.revise(record, Act.RESTORE, standing=standing, **fields)
        if objection:
            objections.open_dispute(edit, objection, Request.WRITE, challenger=record)
        elif dispute := record.challenges.filter(closed_at=None).first():
            consequences.close(edit, dispute, Verdict.LAPSED)
        outcome = Outcome.DISPUTED if objection else Outcome.CHANGED
        return audited(edit, Act.RESTORE, Result(record, outcome))


def restore_unused(actor: Actor, record_id: UUID, *, version: int) -> Result:
    """For a selection, in which `restore` would also take the end dates off records that hold."""
    record = get_record(actor, record_id)
    if record.standing != Standing.RETRACTED and not record.has_ended(timezone.now()):
        raise Conflict(_("Only what is no longer used can be restored."))
    return restore(actor, record_id, version=version)


def _was_in_line(record: Record) -> bool:
    return record.versions.filter(standing=Standing.ACCEPTED).exists()


def _is_protected(edit: Edit, record: Record) -> bool:
    return Voice(decides=edit.actor.may(Right.DECIDE)).yields_to(record)


def _disputed(
    edit: Edit, record: Record, request: Request, *, effective_at: datetime | None = None
) -> Result:
    objection = Objection(record, Ground.PERSONS_DECISION)
    objections.open_dispute(edit, objection, request, effective_at=effective_at)
    return audited(edit, request, Result(record, Outcome.DISPUTED))


def _done(edit: Edit, record: Record, act: Act) -> Result:
    return audited(edit, act, Result(record, Outcome.CHANGED))


def _wrong_status(edit: Edit, record: Record) -> Conflict:
    detail = _("This can't be done to a record with the status “%(status)s”.")
    return Conflict(detail % {"status": status_of(record, edit.now).label}, code="wrong_status")
