"""Mem0's `get_all`, `search` and `history`."""

from dataclasses import dataclass
from datetime import date
from itertools import pairwise
from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.utils import timezone

from agents.access.actor import Actor
from agents.integrations.mem0 import entities, metadata, originals, showing, times
from agents.integrations.mem0.filters import Filter
from agents.memory.models import Record, Version
from agents.memory.reading import get_record
from agents.memory.status import having_status, holding_at
from agents.memory.vocabulary import Standing, Status
from agents.recall.search import search_records
from agents.threads.reading import list_messages

_MIDDLING = 5.0  # the sum of signals that scores 0.5


@dataclass(frozen=True, kw_only=True)
class Wanted:
    filters: dict[str, Any]
    narrower: dict[str, Any]  # the options that filter too, in the same language
    show_expired: bool
    latest_only: bool
    fields: list[str] | None


def get_all(actor: Actor, wanted: Wanted, window: slice) -> tuple[int, list[dict[str, Any]]]:
    """How many there are, and a page of them, newest first."""
    chosen = Filter(actor, wanted.filters, wanted.narrower)
    records = _records(actor, wanted, chosen)
    rows = list(records[window])
    return records.count(), _only(wanted, showing.memories(actor, rows, asked_for=chosen.named))


def search(
    actor: Actor,
    wanted: Wanted,
    *,
    query: str,
    top_k: int,
    threshold: float | None,
    rerank: bool,
    today: date | None,
) -> list[dict[str, Any]]:
    """Programs count on Mem0 to answer “What do you know about me?”, which matches nothing.

    So the newest memories stand in for an empty list, and with a `threshold` of 0 fill any list up.
    """
    chosen = Filter(actor, wanted.filters, wanted.narrower)
    records = _records(actor, wanted, chosen)
    found = search_records(actor, records, query=query, limit=top_k, rerank=rerank, today=today)
    scores = {record: _between_0_and_1(signals) for record, signals in found}
    if threshold == 0 or not scores:
        unrelated = records.exclude(id__in=[record.id for record in scores])
        scores |= dict.fromkeys(unrelated[: top_k - len(scores)], 0.0)
    kept = [record for record, score in scores.items() if score >= (threshold or 0)]
    shown = showing.memories(actor, kept, asked_for=chosen.named)
    return _only(wanted, [one | {"score": scores[r]} for r, one in zip(kept, shown, strict=True)])


def history(actor: Actor, memory_id: UUID) -> list[dict[str, Any]]:
    """The versions in which something changed that Mem0 knows of, oldest first."""
    record = get_record(actor, memory_id)
    versions = list(record.versions.order_by("version"))
    source = record.evidence.order_by("id").values("message")[:1]
    said = list_messages(actor).filter(id__in=source, withheld=False)
    added = _entry(record, versions[0], "ADD", None) | {
        "input": [{"role": message.role, "content": message.content} for message in said],
        "created_at": times.created_at(record),
    }
    changes = (
        _entry(record, after, event, before.statement or None)
        for before, after in pairwise(versions)
        if (event := _event(before, after))
    )
    shown_id = originals.shown_ids(actor, [record])[record.id]
    return [entry | {"memory_id": shown_id} for entry in (added, *changes)]


def _records(actor: Actor, wanted: Wanted, chosen: Filter) -> QuerySet[Record]:
    now = timezone.now()
    statuses = holding_at(now)
    if wanted.show_expired:
        statuses |= having_status(Status.EXPIRED, now)
    if not wanted.latest_only:
        statuses |= having_status(Status.SUPERSEDED, now)
    records = entities.owned_records(actor).filter(statuses, chosen.condition)
    return showing.once_each(records).order_by("-id")


def _between_0_and_1(signals: float) -> float:
    strength = max(signals, 0)
    return round(strength / (strength + _MIDDLING), 4)


def _only(wanted: Wanted, shown: list[dict[str, Any]]) -> list[dict[str, Any]]:
    if not wanted.fields:
        return shown
    return [{name: one[name] for name in wanted.fields if name in one} for one in shown]


def _event(before: Version, after: Version) -> str | None:
    if _is_withdrawn(after) != _is_withdrawn(before):
        return "DELETE" if _is_withdrawn(after) else "ADD"
    shown = ("statement", "metadata", "ends_at")
    return "UPDATE" if any(getattr(before, n) != getattr(after, n) for n in shown) else None


def _is_withdrawn(version: Version) -> bool:
    return version.standing == Standing.RETRACTED or version.superseded_by is not None


def _entry(record: Record, version: Version, event: str, old: str | None) -> dict[str, Any]:
    return {
        "id": version.id,
        "event": event,
        "input": [],
        "old_memory": None if event == "ADD" else old,
        "new_memory": None if event == "DELETE" else version.statement or None,
        "user_id": entities.user_of(record.subject),
        "metadata": metadata.callers(version.metadata),
        "categories": metadata.categories_in(version.metadata),
        "created_at": version.recorded_at,
        "updated_at": version.recorded_at,
    }
