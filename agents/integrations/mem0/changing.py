"""Mem0's `update`, which is a correction, and its `feedback`."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from agents.access import audit, locks
from agents.access.actor import Actor
from agents.access.roles import Right
from agents.consolidation.rules.reading import read
from agents.core import limits
from agents.core.errors import Conflict, Invalid
from agents.integrations.mem0 import metadata, times
from agents.integrations.mem0.batches import item
from agents.integrations.mem0.entities import LABELS
from agents.integrations.models import Mem0Feedback
from agents.memory.correct import Correction, correct
from agents.memory.editing import check_may_change
from agents.memory.models import Record
from agents.memory.reading import get_record, visible_records
from agents.memory.reconcile import Outcome, Result
from agents.memory.reports import report_wrong
from agents.memory.screening import screen_fields

POSITIVE = "POSITIVE"
VERDICTS = (POSITIVE, "NEGATIVE", "VERY_NEGATIVE")

_STOPPED = {
    Outcome.DISPUTED: "A person's decision or stronger evidence stands against this update.",
    Outcome.OVERRULED: "A person has already turned down this update.",
}


@dataclass(frozen=True)
class Update:
    memory_id: UUID
    wanted: dict[str, Any]  # any of `text`, `metadata` and `expiration_date`


def update(actor: Actor, change: Update) -> Record:
    """Call it outside a transaction: it refuses after it has opened a dispute, which must stay."""
    with transaction.atomic():
        _lock(actor, [change.memory_id])
        result = _correct(actor, change)
    if result.outcome in _STOPPED:
        waits = " It waits for a person in a dispute." * (result.outcome == Outcome.DISPUTED)
        detail = f"{_STOPPED[result.outcome]}{waits} The memory is unchanged."
        raise Conflict(detail, code=result.outcome.value)
    return result.record


@transaction.atomic
def update_batch(actor: Actor, changes: Sequence[Update]) -> None:
    _lock(actor, [change.memory_id for change in changes])
    for index, change in enumerate(changes):
        with item(index):
            outcome = _correct(actor, change).outcome
            if outcome in _STOPPED:
                hint = " Send it alone to open a dispute." * (outcome == Outcome.DISPUTED)
                raise Conflict(f"{_STOPPED[outcome]}{hint}", code=outcome.value)


@transaction.atomic
def give_feedback(actor: Actor, memory_id: UUID, *, verdict: str | None, reason: str) -> None:
    """The latest stands, and None withdraws it. A dispute that it opened is a person's to close."""
    _lock(actor, [memory_id])
    record = get_record(actor, memory_id)
    check_may_change(actor, record)
    if verdict is None:
        Mem0Feedback.objects.filter(record=record).delete()
    else:
        if reason:
            screen_fields(actor, record.subject_id, {"statement": reason}, [])
        Mem0Feedback.objects.update_or_create(
            workspace_id=actor.workspace_id,
            record=record,
            defaults={"verdict": verdict, "reason": reason},
        )
        if verdict != POSITIVE:
            report_wrong(actor, record.id, seen_version=record.version)
    audit.log(actor, "memory.feedback", record.id, record.subject_id)


def _lock(actor: Actor, record_ids: Collection[UUID]) -> None:
    """Mem0 has no versions, so a change is worked out under the lock. Batches agree on an order."""
    actor.require(Right.REMEMBER)
    locks.join_writers(actor.workspace_id)
    owners = {record.lock_owner for record in visible_records(actor).filter(id__in=record_ids)}
    for owner in sorted(owners, key=lambda owner: owner.int if owner else -1):
        locks.lock_memory(actor.workspace_id, owner)


def _correct(actor: Actor, change: Update) -> Result:
    record, wanted = get_record(actor, change.memory_id), change.wanted
    fields: dict[str, Any] = {}
    if "text" in wanted and wanted["text"] != record.statement:
        fields["statement"] = wanted["text"]
        if record.key and not record.is_document:
            fields["value"] = _value_in(wanted["text"], record.key)
    if "metadata" in wanted:
        fields["metadata"] = _replaced(record.metadata, wanted["metadata"])
    if "expiration_date" in wanted and wanted["expiration_date"] != times.expiration_date(record):
        last_day = wanted["expiration_date"]
        end = fields["valid_to"] = times.end_of(last_day) if last_day else None
        if end:
            fields["valid_from"] = times.start_before(end, record.valid_from)
    # The value only follows the words, so it is no weaker a claim than new words are.
    follows = "value" in fields and not record.decided_at and not actor.may(Right.DECIDE)
    correction = Correction(fields=fields, evidence_kind=record.evidence_kind if follows else None)
    return correct(actor, record.id, version=record.version, correction=correction)


def _value_in(text: str, key: str) -> Any:
    """The profile must not keep the old value. If the rules can't read a new one, it has none."""
    findings = read(text[: limits.COMPARED_CHARS], timezone.now()).findings
    return next((found.value for found in findings if found.key == key), None)


def _replaced(old: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    labels = metadata.labels_in(old)
    for label in LABELS:
        if label in given and given[label] != labels.get(label):
            detail = f"metadata.{label}: A memory's {label} can't be changed."
            raise Invalid(detail, field=f"metadata.{label}")
    given = metadata.with_categories(given, metadata.imported_categories(old))
    return metadata.stored(given, labels, metadata.topic_in(old))
