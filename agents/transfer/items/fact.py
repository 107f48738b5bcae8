"""A fact from a table, a list or another system's memory."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import TYPE_CHECKING, Any
from uuid import UUID

from agents.core import limits, scopes
from agents.core.errors import Invalid
from agents.core.ids import canonical_json
from agents.memory.claims import check_period
from agents.memory.vocabulary import EvidenceKind, Kind, Status
from agents.transfer.items.base import Item, Sample, mention_of_statement
from agents.transfer.vocabulary import Thing

if TYPE_CHECKING:
    from agents.transfer.importing.writing import Writing

_MOST_CHARS = {
    "statement": limits.STATEMENT_CHARS,
    "quote": limits.STATEMENT_CHARS,
    "evidence_ref": limits.REFERENCE_CHARS,
    **dict.fromkeys(("id", "supersedes", "key", "scope"), limits.NAME_CHARS),
}
_JSON_FIELDS = ("value", "metadata", "preconditions", "pitfalls", "verification")


class Fact(Item, kw_only=True):
    statement: str
    id: str = ""  # becomes the record's `external_id`
    shared: bool = False  # the file says that it is about no subject
    kind: Kind = Kind.SEMANTIC
    scope: str = ""
    key: str = ""
    value: Any = None
    status: Status = Status.ACTIVE
    supersedes: str = ""  # the `id` of one that was yielded before it, or is stored
    evidence_kind: EvidenceKind = EvidenceKind.IMPORTED  # never `human_edit`
    evidence_ref: str = ""
    quote: str = ""
    confidence: float | None = None
    valid_from: datetime | None = None  # default: `recorded_at`
    valid_to: datetime | None = None
    recorded_at: datetime | None = None
    updated_at: datetime | None = None  # lets it replace an older import of the same `id`
    review_after: datetime | None = None
    pinned: bool = False
    metadata: dict[str, Any] = {}
    preconditions: Any = None
    pitfalls: Any = None
    verification: Any = None

    def counts(self) -> Mapping[Thing, int]:
        return {Thing.MEMORIES: 1}

    def sample(self) -> Sample:
        time = self.valid_from or self.recorded_at
        return Sample(thing=Thing.MEMORIES, text=self.statement, subject=self.subject, time=time)

    def mentions(self) -> Iterable[UUID]:
        return [mention_of_statement(self.statement)]

    def check(self) -> None:
        if not self.statement.strip():
            raise Invalid("A statement can't be empty.", field="statement")
        for name, most in _MOST_CHARS.items():
            if len(getattr(self, name)) > most:
                raise Invalid(f"May be {most:,} characters at most.", field=name)
        for name in _JSON_FIELDS:
            if len(canonical_json(getattr(self, name)).encode()) > limits.VALUE_BYTES:
                raise Invalid(f"May be {limits.VALUE_BYTES:,} bytes of JSON at most.", field=name)
        scopes.normalise(self.scope)
        if self.confidence is not None and not 0 <= self.confidence <= 1:
            raise Invalid("Use a number from 0 to 1.", field="confidence")
        if self.valid_from:
            check_period(self.valid_from, self.valid_to)

    def write(self, writing: "Writing") -> None:
        from agents.transfer.importing.remembering import store_fact

        store_fact(writing, self)
