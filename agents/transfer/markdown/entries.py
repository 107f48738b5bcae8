"""How a record looks in a Markdown folder. docs/exporting.md describes it for people."""

import hashlib
import re
from datetime import UTC, datetime, time
from typing import Any
from uuid import UUID

import msgspec
from django.utils.translation import gettext_noop

from agents.core.ids import canonical_json
from agents.memory.claims import STEPS
from agents.memory.models import Record, Snapshot
from agents.memory.vocabulary import Kind, Status
from agents.transfer.markdown.text import escaped, spelled

MANIFEST, GUIDE = "memoryadmin.json", "README.md"
FORMAT, VERSION = "markdown", 1
SHARED, NO_SUBJECT = "<!-- shared -->", "<!-- no subject -->"
HEADINGS = {
    Kind.SEMANTIC: gettext_noop("Facts"),
    Kind.EPISODIC: gettext_noop("Events"),
    Kind.PROCEDURAL: gettext_noop("Procedures"),
}
DATES = ("valid_from", "valid_to")
DETAILS = ("key", "value", "scope", *DATES, "pinned", *STEPS)
MARKER = re.compile(r"(?<!\\)<!--\s*([0-9a-f]{32})\.([0-9]{1,9})\.([0-9a-f]{12})\s*-->")

Fields = dict[str, Any]  # `statement`, and those of `DETAILS` that an entry has


class Marker(msgspec.Struct, frozen=True):
    """Says which record an entry was, and lets a reader with no database see that it was edited."""

    id: UUID
    version: int
    digest: str

    def __str__(self) -> str:
        return f"<!--{self.id.hex}.{self.version}.{self.digest}-->"


def fields_of(record: Snapshot) -> Fields:
    """As a reader gets them back. Only an event shows when it began."""
    fields: Fields = {
        "statement": record.statement,
        "key": record.key or None,
        "value": record.value,
        "scope": record.scope or None,
        "valid_from": _day(record.valid_from) if record.kind == Kind.EPISODIC else None,
        "valid_to": _day(record.ends_at) if record.ends_at else None,
        "pinned": record.pinned or None,
        **{name: _steps(getattr(record, name)) for name in STEPS},
    }
    return {name: value for name, value in fields.items() if value is not None}


def digest_of(fields: Fields) -> str:
    return hashlib.sha256(canonical_json(fields).encode(errors="surrogatepass")).hexdigest()[:12]


def entry_of(record: Record, is_disputed: bool = False) -> str:
    fields = fields_of(record)
    marker = Marker(record.id, record.version, digest_of(fields))
    remark = f"<!-- {Status.DISPUTED.label} --> " if is_disputed else ""
    lines = [f"- {escaped(fields.pop('statement'))} {remark}{marker}"]
    for name, value in fields.items():
        is_list = name in STEPS and isinstance(value, list) and len(value) > 1
        for each in value if is_list else [value]:
            lines.append(f"  - {name}: {'yes' if name == 'pinned' else spelled(each)}")
    return "\n".join(lines) + "\n"


def _day(moment: datetime) -> str:
    moment = moment.astimezone(UTC)
    if moment.time() == time.min:
        return moment.date().isoformat()
    return moment.isoformat(timespec="seconds").replace("+00:00", "Z")


def _steps(steps: Any) -> Any:
    is_one = isinstance(steps, list) and len(steps) == 1 and isinstance(steps[0], str)
    return (steps[0] if is_one else steps) or None
