"""What the rules or a model make of one message. Places are offsets into its text."""

from dataclasses import dataclass, field
from datetime import datetime

from agents.consolidation.vocabulary import Skipped
from agents.memory.vocabulary import Kind


@dataclass(frozen=True, kw_only=True)
class Finding:
    """Something worth remembering. Reconciliation decides what becomes of it."""

    start: int
    stop: int  # text[start:stop] is the quote
    statement: str
    kind: str = Kind.SEMANTIC
    key: str = ""  # only for an attribute that holds one value at a time
    value: str | int | None = None
    topic: str = ""
    ages: bool = False  # like work and home, it comes up for review after a year
    since: datetime | None = None  # when it began or happened, if the words say
    until: datetime | None = None
    inferred: bool = False  # the quote suggests it, and does not say it
    by_model: bool = False


@dataclass(frozen=True)
class Skip:
    start: int
    stop: int
    reason: Skipped


@dataclass
class Reading:
    findings: list[Finding] = field(default_factory=list)
    skips: list[Skip] = field(default_factory=list)
