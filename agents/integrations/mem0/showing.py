"""Records in the shape of Mem0's memories."""

from collections.abc import Collection, Sequence
from typing import Any
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet

from agents.access.actor import Actor
from agents.integrations.mem0 import entities, metadata, originals, times
from agents.integrations.mem0.entities import LABELS
from agents.integrations.models import Mem0Feedback
from agents.memory.describe import describe
from agents.memory.models import Record

FIELDS = (
    *("id", "memory", *entities.NAMES, "metadata", "categories", "status"),
    *("created_at", "updated_at", "expiration_date", "feedback", "feedback_reason", "score"),
)


def once_each(records: QuerySet[Record]) -> QuerySet[Record]:
    """“I am a nurse at Initech” is a record for each of two keys. Mem0 has no keys to tell by."""
    siblings = records.exclude(key="").filter(
        subject=OuterRef("subject"),
        wording=OuterRef("wording"),
        scope=OuterRef("scope"),
        id__lt=OuterRef("id"),
    )
    return records.filter(Q(key="") | ~Exists(siblings.exclude(key=OuterRef("key"))))


def memories(
    actor: Actor, records: Sequence[Record], *, asked_for: Collection[tuple[str, str]] = ()
) -> list[dict[str, Any]]:
    """A memory that several runs added shows the one that was `asked_for`, or else the first."""
    ids, labels = originals.shown_ids(actor, records), _labels(actor, records)
    feedback = Mem0Feedback.objects.in_bulk([record.id for record in records])
    shown = []
    for described in describe(actor, records):
        record = described.record
        judged = feedback.get(record.id)
        first_is_best = sorted(labels[record.id], key=lambda label: label not in asked_for)
        shown.append(
            {
                "id": ids[record.id],
                "memory": record.statement,
                "user_id": entities.user_of(record.subject),
                **dict.fromkeys(LABELS),
                **dict(reversed(first_is_best)),
                "metadata": metadata.callers(record.metadata),
                "categories": metadata.categories_in(record.metadata),
                "status": described.status,
                "created_at": times.created_at(record),
                "updated_at": record.recorded_at,
                "expiration_date": times.expiration_date(record),
                "feedback": judged and judged.verdict,
                "feedback_reason": (judged and judged.reason) or None,
            }
        )
    return shown


def _labels(actor: Actor, records: Sequence[Record]) -> dict[UUID, list[tuple[str, str]]]:
    found = {record.id: list(metadata.labels_in(record.metadata).items()) for record in records}
    cited = entities.citing(entities.conversations(actor)).filter(record__in=records)
    columns = [f"message__thread__mem0_conversation__{label}" for label in LABELS]
    for record_id, *values in cited.order_by("id").values_list("record", *columns):
        found[record_id] += [pair for pair in zip(LABELS, values, strict=True) if pair[1]]
    return found
