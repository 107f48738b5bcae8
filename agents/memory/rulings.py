"""Carries out what was decided about a record, and closes the disputes that this answers.

A person may decide in a dispute or act on the record itself. Both come here, so both end alike.
"""

from datetime import datetime
from typing import Any

from agents.access.roles import Right
from agents.memory import documents, evidence
from agents.memory.claims import CORRECTABLE, NOTES
from agents.memory.consequences import close, lapse
from agents.memory.edit import Edit
from agents.memory.models import Dispute, Record
from agents.memory.vocabulary import IN_LINE, Act, Ground, Request, Standing, Verdict


def uphold(edit: Edit, record: Record, act: Act) -> None:
    """A person stands behind the record: it is accepted, and its challengers lose."""
    fields: dict[str, Any] = {"standing": Standing.ACCEPTED, "review_reason": ""}
    if record.standing not in IN_LINE:
        fields["asserted_at"] = edit.now  # It wins a tie.
    if dispute := record.challenges.filter(closed_at=None).first():
        close(edit, dispute, Verdict.ACCEPTED)
        held = dispute.held
        starts_sooner = held.line == record.line and record.valid_from < held.valid_from
        if starts_sooner and held.standing in IN_LINE and not record.ends_at:
            fields["valid_from"] = held.valid_from  # Or the loser would go on to replace it.
    edit.revise(record, act, decided_at=edit.now, **fields)
    settle_in_favour_of(edit, record, winner=record)


def settle_in_favour_of(edit: Edit, held: Record, *, winner: Record) -> None:
    """Close the held record's disputes. A challenger that says what the winner does joins it."""
    for dispute in held.disputes.filter(closed_at=None):
        challenger = dispute.challenger and edit.own(dispute.challenger)
        if challenger and challenger.fingerprint == winner.fingerprint:
            agrees = (challenger.wording, challenger.ends_at) == (winner.wording, winner.ends_at)
            is_write = dispute.request == Request.WRITE
            close(edit, dispute, Verdict.ACCEPTED if agrees or is_write else Verdict.KEPT)
            fold(edit, challenger, into=winner)
        elif dispute.ground == Ground.UNSURE and winner != held:
            lapse(edit, dispute)
        else:
            keep(edit, dispute)


def keep(edit: Edit, dispute: Dispute) -> None:
    close(edit, dispute, Verdict.KEPT)
    if dispute.challenger:
        challenger = edit.own(dispute.challenger)
        # A turned-down change of dates says what the held record says, which is not in question.
        differs = challenger.fingerprint != dispute.held.fingerprint
        decided_at = edit.now if differs or dispute.request == Request.WRITE else None
        edit.revise(challenger, Act.DISMISS, standing=Standing.RETRACTED, decided_at=decided_at)


def accept_correction(edit: Edit, dispute: Dispute) -> Record:
    """The challenger's content becomes the held record's next version."""
    assert dispute.challenger is not None  # The table's constraint says so.
    held, challenger = edit.own(dispute.held), edit.own(dispute.challenger)
    close(edit, dispute, Verdict.ACCEPTED)
    if held.is_document:
        fields = documents.once_accepted(held, challenger, edit.now)
    else:
        fields = _once_accepted(dispute, held, challenger)
    edit.revise(held, Act.CORRECT, corrected_at=challenger.created_at, **fields)
    fold(edit, challenger, into=held)
    return held


def _once_accepted(dispute: Dispute, held: Record, challenger: Record) -> dict[str, Any]:
    fields = {name: getattr(challenger, name) for name in CORRECTABLE}
    # A date or a note that it did not ask to change may have been changed while it waited.
    earlier = held.versions.filter(recorded_at__lte=dispute.opened_at)
    then = earlier.order_by("version").last() or held
    for names in (("valid_from", "ends_at"), *((note,) for note in NOTES)):
        if all(fields[name] == getattr(then, name) for name in names):
            fields |= {name: getattr(held, name) for name in names}
    return fields


def expire(edit: Edit, record: Record, ends_at: datetime) -> None:
    fields: dict[str, Any] = {"ends_at": ends_at}
    if ends_at <= max(edit.now, record.valid_from):
        if record.standing == Standing.SUSPENDED:
            fields["standing"] = Standing.ACCEPTED  # It is history now, and needs no review.
        if _withdraw_challenge(edit, record):
            fields["standing"] = Standing.RETRACTED  # A rival never had a period of its own.
    _grant(edit, record, Request.EXPIRE)
    edit.revise(record, Act.EXPIRE, **fields, **_decision(edit))


def retract(edit: Edit, record: Record) -> None:
    _withdraw_challenge(edit, record)
    _grant(edit, record, Request.RETRACT)
    edit.revise(record, Act.RETRACT, standing=Standing.RETRACTED, **_decision(edit))


def restore(edit: Edit, record: Record) -> None:
    _grant(edit, record, Request.RESTORE)
    edit.revise(record, Act.RESTORE, **once_restored(edit, record))
    uphold(edit, record, Act.RESTORE)


def once_restored(edit: Edit, record: Record) -> dict[str, datetime | None]:
    """One that had lost its place in the line comes back as if said now, and so wins a tie."""
    has_place = record.standing in IN_LINE and record.ends_at != record.valid_from
    asserted_at = record.asserted_at if has_place else edit.now
    ends_at = _end_once_restored(edit, record)
    return {"ends_at": ends_at, "kept_until": None, "asserted_at": asserted_at}


def _end_once_restored(edit: Edit, record: Record) -> datetime | None:
    """A retracted record keeps its end. An expired one gets back the end it had, if still ahead."""
    if record.standing == Standing.RETRACTED:
        expiry = record.versions.filter(version=record.version, act=Act.EXPIRE)
        if not expiry.exists():
            return record.ends_at
    earlier = record.versions.exclude(ends_at=record.ends_at).order_by("-version").first()
    end = earlier.ends_at if earlier else None
    return end if end and end > max(edit.now, record.ends_at or end) else None


def _decision(edit: Edit) -> dict[str, datetime]:
    return {"decided_at": edit.now} if edit.actor.may(Right.DECIDE) else {}


def _grant(edit: Edit, record: Record, request: Request) -> None:
    for dispute in record.disputes.filter(closed_at=None, request=request):
        close(edit, dispute, Verdict.ACCEPTED)


def _withdraw_challenge(edit: Edit, record: Record) -> bool:
    dispute = record.challenges.filter(closed_at=None).first()
    if dispute:
        close(edit, dispute, Verdict.KEPT if edit.actor.may(Right.DECIDE) else Verdict.LAPSED)
    return dispute is not None


def fold(edit: Edit, record: Record, *, into: Record) -> None:
    """The two say the same, so one takes the evidence of both."""
    evidence.move(record, into)
    copy_of = list({*record.copy_of, into.id})
    edit.revise(record, Act.MERGE, standing=Standing.RETRACTED, copy_of=copy_of)
