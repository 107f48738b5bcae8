"""A claim is what someone asks us to remember, before it is reconciled with what we know."""

import json
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from typing import Any
from uuid import UUID

from django.utils.translation import gettext as _

from agents.core.errors import Invalid
from agents.core.ids import fingerprint
from agents.core.text import fold
from agents.memory.models import Record
from agents.memory.vocabulary import Kind


@dataclass(frozen=True, kw_only=True)
class Citation:
    """A pointer to a message, or with only `ref`, to anything else."""

    thread_id: str = ""
    message_id: str = ""
    quote: str = ""
    ref: str = ""


@dataclass(frozen=True)
class Source:
    id: UUID
    version: int | None = None  # None: whichever is current


@dataclass(frozen=True, kw_only=True)
class Claim:
    statement: str
    subject: str | None = None  # default: the actor's, or else that of the cited thread
    shared: bool = False  # deliberately about no subject
    kind: str = Kind.SEMANTIC
    scope: str = ""
    key: str = ""
    value: Any = None
    preconditions: Any = None
    pitfalls: Any = None
    verification: Any = None
    evidence_kind: str | None = None  # default: by who the actor is
    citations: Sequence[Citation] = ()
    derived_from: Sequence[Source] = ()
    confidence: float | None = None
    valid_from: datetime | None = None  # default: when it was said
    valid_to: datetime | None = None
    review_after: datetime | None = None
    recorded_at: datetime | None = None  # for an import, which keeps its own times
    pinned: bool = False
    metadata: dict[str, Any] = field(default_factory=dict)
    external_id: str = ""
    propose: bool = False  # wait for a person even if nothing speaks against it
    compare: bool = False  # look for repeats and changes in other words too: see `likeness`


# The fields that say what is claimed, and those that only describe the record.
STEPS = ("preconditions", "pitfalls", "verification")  # Only a procedure has these.
WORDED = ("statement", "key", "value", *STEPS)
CONTENT = ("kind", "scope", *WORDED)
NOTES = ("confidence", "review_after", "pinned", "metadata")
# What a correction that waits in a dispute carries, and gives to its record if it is accepted.
CORRECTABLE = (
    *CONTENT,
    *NOTES,
    *("line", "valid_from", "ends_at", "evidence_kind", "source_ids", "source_versions"),
)


def seal(record: Record) -> None:
    """Check a record's fields against each other, and take its fingerprints."""
    if not record.statement.strip():
        raise Invalid(_("A statement can't be empty."), field="statement")
    details = {name: getattr(record, name) for name in STEPS}
    details = {name: detail for name, detail in details.items() if detail}
    if details and record.kind != Kind.PROCEDURAL:
        raise Invalid("Only a procedural record has this field.", field=next(iter(details)))
    if record.is_document:
        # With its line, so that no other record says the same.
        record.fingerprint = record.wording = fingerprint(record.line, record.value)
        return
    record.wording = fingerprint(plain_wording(record.statement))
    value = json.loads(json.dumps(record.value), parse_float=_number)
    if isinstance(value, str):
        value = unicodedata.normalize("NFC", value).strip()
    has_value = record.key and value is not None
    record.fingerprint = fingerprint(record.key, value, details, not has_value and record.wording)


def plain_wording(statement: str) -> str:
    return fold(statement).rstrip(".!… ")


def _number(written: str) -> int | float:
    """30.0 is 30, and 1e16 is a whole number too."""
    exact = Decimal(written)
    return int(exact) if exact == exact.to_integral_value() else float(written)


def check_period(valid_from: datetime, valid_to: datetime | None) -> None:
    if valid_to is not None and valid_to <= valid_from:
        detail = _("The end must be later than the start, which is %(start)s.")
        raise Invalid(detail % {"start": f"{valid_from:%Y-%m-%d %H:%M} UTC"}, field="valid_to")


def line_of_key(record: Record, key: str = "") -> UUID:
    return fingerprint(record.workspace_id, record.subject_id, record.scope, key or record.key)
