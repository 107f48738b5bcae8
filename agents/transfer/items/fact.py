"""A fact from a table, a list or another system's memory."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import TYPE_CHECKING, Any, Self
from uuid import UUID

import msgspec
from django.utils.translation import gettext_noop

from agents.core import limits
from agents.core.ids import canonical_json
from agents.memory.claims import STEPS
from agents.memory.vocabulary import EvidenceKind, Kind, Status
from agents.transfer.items.base import Item, Sample, check_length, mention_of_statement
from agents.transfer.notes import Unfit
from agents.transfer.options import Options
from agents.transfer.vocabulary import Thing

if TYPE_CHECKING:
    from agents.transfer.importing.writing import Writing

_MOST_CHARS = {
    "statement": limits.STATEMENT_CHARS,
    "quote": limits.STATEMENT_CHARS,
    "evidence_ref": limits.REFERENCE_CHARS,
    **dict.fromkeys(("id", "supersedes", "key", "scope"), limits.NAME_CHARS),
}
_JSON_FIELDS = ("value", "metadata", *STEPS)
_TOO_LARGE = gettext_noop("May be %(limit)s bytes of JSON at most.")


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
    is_latest: bool = False  # does the same from now on, for a file that has no times
    review_after: datetime | None = None
    pinned: bool = False
    metadata: dict[str, Any] = {}
    preconditions: Any = None
    pitfalls: Any = None
    verification: Any = None

    @property
    def needs_subject(self) -> bool:
        return not self.shared

    def with_defaults(self, options: Options, nobody: str) -> Self:
        """A record with no subject is everybody's, which must never happen by accident."""
        shared = not self.subject and (self.shared or options.shared)
        subject = None if shared else self.subject or options.subject_id or nobody
        scope = self.scope or options.scope
        return msgspec.structs.replace(self, subject=subject, shared=shared, scope=scope)

    def counts(self) -> Mapping[Thing, int]:
        return {Thing.MEMORIES: 1}

    def sample(self) -> Sample:
        time = self.valid_from or self.recorded_at
        return Sample(thing=Thing.MEMORIES, text=self.statement, subject=self.subject, time=time)

    def mentions(self) -> Iterable[UUID]:
        return [mention_of_statement(self.statement)]

    def check(self) -> None:
        if not self.statement.strip():
            raise Unfit(gettext_noop("A statement can't be empty."), field="statement")
        for name, most in _MOST_CHARS.items():
            check_length(name, getattr(self, name), most)
        for name in _JSON_FIELDS:
            value = getattr(self, name)
            if value and len(canonical_json(value).encode()) > limits.VALUE_BYTES:
                raise Unfit(_TOO_LARGE, {"limit": f"{limits.VALUE_BYTES:,}"}, field=name)
            if value and name in STEPS and self.kind != Kind.PROCEDURAL:
                raise Unfit(gettext_noop("Only a procedure has this field."), field=name)
        if self.confidence is not None and not 0 <= self.confidence <= 1:
            raise Unfit(gettext_noop("Use a number from 0 to 1."), field="confidence")
        if self.valid_from and self.valid_to and self.valid_to < self.valid_from:
            raise Unfit(gettext_noop("The end is before the start."), field="valid_to")

    def write(self, writing: "Writing") -> None:
        from agents.transfer.importing.remembering import store_fact

        store_fact(writing, self)
