"""The account of a context: what went into it, what did not, and why."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any
from uuid import UUID

from agents.contexts.vocabulary import ItemType
from agents.memory.models import Record


@dataclass(frozen=True, kw_only=True)
class Entry:
    section: str
    type: str
    id: UUID | None  # None for a caller's message that is not stored
    version: int | None = None
    thread_id: str | None = None
    message_id: str | None = None
    tokens: int = 0
    score: float | None = None
    signals: Mapping[str, float] = field(default_factory=dict)
    marks: Sequence[str] = ()
    reason: str = ""
    record: Record | None = None

    def left_out(self, reason: str) -> "Entry":
        return replace(self, reason=reason)

    def as_json(self) -> dict[str, Any]:
        shown = {name: value for name, value in vars(self).items() if name != "record"}
        if not self.reason:
            del shown["reason"]
        return shown | {"id": self.id and str(self.id), "marks": list(self.marks)}


def of_record(section: str, record: Record, **fields: Any) -> Entry:
    return Entry(
        section=section,
        type=ItemType.MEMORY,
        id=record.id,
        version=record.version,
        record=record,
        **fields,
    )
