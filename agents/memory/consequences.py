"""What a change to one record means for its disputes and for records derived from it."""

from typing import Any
from uuid import UUID

from django.db.models import QuerySet

from agents.access.events import Event, EventType
from agents.memory import contradictions, doubts, timeline
from agents.memory.edit import Change, Edit
from agents.memory.models import Dispute, Record, Snapshot
from agents.memory.siblings import siblings_of
from agents.memory.vocabulary import Act, Ground, Request, ReviewReason, Standing, Verdict


def follow(edit: Edit) -> None:
    """Each consequence is itself a change, and is followed in turn."""
    followed: set[tuple[UUID, str]] = set()
    while pending := [
        c for id, c in edit.changes.items() if (id, c.after.standing) not in followed
    ]:
        for change in pending:
            followed.add((change.after.id, change.after.standing))
            if change.before is None:
                continue
            if _falls(edit, change.before, change.after):
                for dispute in change.after.disputes.filter(closed_at=None):
                    if dispute.opened_at < edit.now:
                        lapse(edit, dispute)
            if _is_withdrawn(change.before, change.after):
                for dispute in Dispute.objects.filter(cause=change.after, closed_at=None):
                    close(edit, dispute, Verdict.LAPSED)
                if change.act in (Act.RETRACT, Act.CORRECT):
                    siblings = siblings_of(change.after)
                    _suspend(edit, siblings.filter(decided_at=None, superseded_by=None))
            if _says_otherwise(change.before, change.after):
                reports = change.after.disputes.filter(ground=Ground.REPORTED_WRONG)
                for dispute in reports.filter(closed_at=None, opened_at__lt=edit.now):
                    close(edit, dispute, Verdict.LAPSED)
            if _undermines_derived(change):
                _suspend(edit, Record.objects.filter(source_ids__contains=[change.after.id]))
    for change in list(edit.changes.values()):
        comes_in = change.before and not _stands(edit, change.before)
        if comes_in and _stands(edit, change.after) and change.act != Act.UNDO:
            contradictions.compare_again(edit, change.after)


def close(edit: Edit, dispute: Dispute, verdict: Verdict) -> None:
    dispute.verdict, dispute.closed_at = verdict, edit.now
    dispute.save(update_fields=["verdict", "closed_at"])
    edit.news.append(Event(EventType.DISPUTE_CLOSED, dispute.id))


def lapse(edit: Edit, dispute: Dispute) -> None:
    """The held record is gone. Unless it was a doubt, its challenger waits for a person."""
    close(edit, dispute, Verdict.LAPSED)
    if dispute.challenger is None:
        return
    challenger = edit.own(dispute.challenger)
    if dispute.ground == Ground.UNSURE:
        doubts.release(edit, dispute, challenger)
        return
    newer = timeline.in_line(challenger.line).exclude(id=dispute.held_id)
    overtaken = newer.filter(valid_from__range=(challenger.valid_from, edit.now)).exists()
    if overtaken or dispute.request == Request.CORRECT:
        act, standing = Act.DISMISS, Standing.RETRACTED
    else:
        act, standing = Act.SUSPEND, Standing.PROPOSED
    if challenger.standing != standing:
        edit.revise(challenger, act, standing=standing, ends_at=challenger.ends_at)


def _falls(edit: Edit, before: Record, after: Record) -> bool:
    if after.standing == Standing.RETRACTED:
        return before.standing != Standing.RETRACTED
    return _stands(edit, before) and not _stands(edit, after)


def _is_withdrawn(before: Record, after: Record) -> bool:
    is_retracted = after.standing == Standing.RETRACTED != before.standing
    return is_retracted or before.wording != after.wording


def _says_otherwise(before: Record, after: Record) -> bool:
    return (before.fingerprint, before.wording) != (after.fingerprint, after.wording)


def _stands(edit: Edit, record: Snapshot) -> bool:
    return record.standing == Standing.ACCEPTED and not record.has_ended(edit.now)


def _undermines_derived(change: Change) -> bool:
    before, after = change.before, change.after
    if before is None:
        return False
    ends_sooner = after.valid_to and (before.valid_to is None or after.valid_to < before.valid_to)
    return bool(
        ends_sooner
        or (before.statement, before.value) != (after.statement, after.value)
        or (before.fingerprint != after.fingerprint and change.act == Act.CORRECT)
        or (before.standing != after.standing and after.standing != Standing.ACCEPTED)
    )


def _suspend(edit: Edit, undermined: QuerySet[Record]) -> None:
    for record in edit.load(undermined.filter(review_reason="")):
        change = edit.changes.get(record.id)
        if change and (change.before is None or change.act in (Act.CONFIRM, Act.UNDO)):
            continue  # It was written, confirmed or put back in full view of this change.
        fields: dict[str, Any] = {"review_reason": ReviewReason.SOURCE_CHANGED}
        if record.standing == Standing.RIVAL:
            fields |= {"standing": Standing.PROPOSED, "ends_at": record.ends_at}
        elif _stands(edit, record):
            fields["standing"] = Standing.SUSPENDED
        edit.revise(record, Act.SUSPEND, **fields)
