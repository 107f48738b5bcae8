"""How a record is told to the model, and what it is told about a message that is outdated."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any

from django.utils import timezone

from agents.contexts import entries, fence
from agents.contexts.block import Item
from agents.contexts.entries import Entry
from agents.contexts.outcomes import Results
from agents.contexts.vocabulary import Mark
from agents.core import limits
from agents.memory import ageing
from agents.memory.describe import Memory
from agents.memory.models import Record
from agents.memory.perishable import REVIEW_INTERVAL
from agents.memory.vocabulary import EvidenceKind, Kind, Request, Standing, Status
from agents.recall.passages import Outdated

# The model reads these in English, whatever language the dashboard is in.
_TYPES: dict[str, str] = {
    Kind.SEMANTIC: "fact",
    Kind.EPISODIC: "event",
    Kind.PROCEDURAL: "procedure",
}
_SOURCES: dict[str, str] = {
    EvidenceKind.HUMAN_EDIT: "written by a person",
    EvidenceKind.USER_STATEMENT: "said by the user",
    EvidenceKind.TOOL_RESULT: "reported by a tool",
    EvidenceKind.IMPORTED: "imported",
    EvidenceKind.AGENT_CLAIM: "noted by the agent",
    EvidenceKind.INFERRED: "inferred",
}
_CHALLENGES: dict[str, str] = {
    Request.RETRACT: "reported as untrue",
    Request.EXPIRE: "reported as no longer applying",
}
_ASK = "due for review: ask whether it still holds when it matters"
_RIVALS_SHOWN = 3
_QUOTE_CHARS = 300


def item_of(
    section: str,
    memory: Memory,
    *,
    origin: str = "",
    matched: str = "",
    marks: Sequence[str] = (),
    results: Results | None = None,
    **found: Any,
) -> Item:
    """`found` are the fields of its `Entry` that a search gives."""
    record, now = memory.record, timezone.now()
    sides = [rivalry.rival for rivalry in memory.rivalries if rivalry.rival]
    rivals = [r for r in sides if r.standing != Standing.RETRACTED and not r.has_ended(now)]
    rivals = rivals[:_RIVALS_SHOWN]
    acts = [rivalry.dispute.request for rivalry in memory.rivalries if not rivalry.rival]
    marks = [*marks, *[Mark.DISPUTED] * bool(memory.rivalries), *[Mark.OLD] * _is_old(memory, now)]
    fields = {
        "type": _TYPES[record.kind],
        **_claim(record),
        "matched": matched,
        "preconditions": record.preconditions,
        "pitfalls": record.pitfalls,
        "verification": record.verification,
        **(results.fields if results else {}),
        **_source(record),
        "from": origin,
        "marks": marks,
        "hint": _ASK if memory.is_due and memory.status == Status.ACTIVE else "",
        "rivals": [_claim(rival, briefly=True) | _source(rival) for rival in rivals],
        "challenged": [_CHALLENGES[act] for act in acts if act in _CHALLENGES],
    }
    beside = [entries.of_record(section, rival, marks=[Mark.RIVAL]) for rival in rivals]
    return Item(
        fence.line(fields),
        entries.of_record(section, record, marks=marks, **found),
        beside + (results.entries if results else []),
    )


def changes(parts: Collection[Outdated]) -> list[dict[str, object]]:
    """One for each fact of a message that no longer stands, with what holds instead."""
    told: list[dict[str, object]] = []
    for part in _shown(parts):
        change: dict[str, object] = {"outdated": part.reason}
        if part.quote:
            change["quote"] = fence.brief(part.quote, _QUOTE_CHARS)
        if part.current:
            change["now"] = _claim(part.current, briefly=True)
        told.append(change)
    if more := len(parts) - len(told):
        told.append({"more_outdated_facts": more})
    return told


def marks_of(parts: Collection[Outdated]) -> list[str]:
    return list(dict.fromkeys(part.reason for part in parts))


def current_values(section: str, parts: Collection[Outdated]) -> list[Entry]:
    records = (part.current for part in _shown(parts) if part.current)
    return [entries.of_record(section, record, marks=[Mark.CURRENT]) for record in records]


def day(moment: datetime) -> str:
    return moment.date().isoformat()


def _shown(parts: Collection[Outdated]) -> list[Outdated]:
    return list(parts)[: limits.CONTEXT_MARKS_PER_MESSAGE]


def _claim(record: Record, *, briefly: bool = False) -> dict[str, object]:
    claim: dict[str, object] = {"key": record.key} if record.key else {}
    if record.value is not None:
        claim["value"] = fence.brief(record.value)
    return claim | {"text": fence.brief(record.statement) if briefly else record.statement}


def _source(record: Record) -> dict[str, object]:
    dates = {"date": record.valid_from, "until": record.valid_to, "corrected": record.corrected_at}
    days = {name: day(moment) for name, moment in dates.items() if moment}
    return {"source": _SOURCES[record.evidence_kind], **days}


def _is_old(memory: Memory, now: datetime) -> bool:
    """It is due for review or, if it never is, nobody has said or confirmed it for as long."""
    record = memory.record
    if ageing.is_reviewed(record):
        return memory.is_due
    said = (row.said_at for row in memory.evidence)
    dates = (record.asserted_at, record.decided_at, record.corrected_at, *said)
    return record.kind != Kind.EPISODIC and max(filter(None, dates)) < now - REVIEW_INTERVAL
