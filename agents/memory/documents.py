"""A document is a record that another app keeps under a name, such as an item of the store.

Its value is an object, from which its statement follows. It is found by its line and never by what
it says, so it is nothing's repeat. One with no subject is nobody's, and is not shared.
"""

import json
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from uuid import UUID

from django.utils.text import Truncator
from django.utils.translation import gettext as _

from agents.core import limits
from agents.core.errors import Conflict, Invalid
from agents.core.ids import canonical_json
from agents.memory import paths, timeline
from agents.memory.models import Record
from agents.memory.paths import ABSENT, WHOLE, Path
from agents.memory.vocabulary import EvidenceKind

# Fields that commonly hold the gist, and read well with no label.
_TEXT_FIELDS = ("text", "content", "memory", "fact", "data", "note", "statement", "summary")


@dataclass(frozen=True)
class Location:
    namespace: Sequence[str]
    key: str


# An app that keeps documents adds a function that says where, by line.
locators: list[Callable[[Collection[UUID]], dict[UUID, Location]]] = []


def locate(records: Iterable[Record]) -> dict[UUID, Location]:
    """Where each document is kept, by its line."""
    lines = {record.line for record in records if record.is_document}
    return {line: at for find in locators if lines for line, at in find(lines).items()}


def check_value(value: Any) -> None:
    if not isinstance(value, dict):
        raise Invalid(_("A store item's value is an object with fields."), field="value")
    check_size(value, limits.STORE_VALUE_BYTES)


def check_size(value: Any, limit: int) -> None:
    if len(canonical_json(value).encode()) > limit:
        detail = _("May be %(limit)s bytes of JSON at most.")
        raise Invalid(detail % {"limit": f"{limit:,}"}, field="value")


def check_is_no_wish(record: Record) -> None:
    if record.is_wish:
        detail = _("This is only a change that the agent asked for. Edit the item itself.")
        raise Conflict(detail, code="wrong_status")


def content(value: dict[str, Any]) -> dict[str, Any]:
    """A document's columns for this value."""
    return {"value": value, "statement": statement_of(value)}


def statement_of(value: dict[str, Any], only: Sequence[Path] = (WHOLE,)) -> str:
    """The gist, if one field holds it, and then the other fields as `name: value`."""
    gist = gist_of(value)
    fields = [leaf for path in only for leaf in paths.leaves(paths.at(value, path), path)]
    fields.sort(key=lambda field: field[0] != gist)
    parts = (
        inner if path == gist else f"{label(path)}: {_words(inner)}" if path else "—"
        for path, inner in fields[: limits.STORE_STATEMENT_CHARS]
    )
    text = "; ".join(parts).strip()
    is_long = len(text) > limits.STORE_STATEMENT_CHARS
    return Truncator(text).chars(limits.STORE_STATEMENT_CHARS, "…") if is_long else text


def gist_of(value: dict[str, Any]) -> Path | None:
    texts = (
        path for path, inner in paths.leaves(value) if isinstance(inner, str) and inner.strip()
    )
    return next((path for path in texts if set(path) <= set(_TEXT_FIELDS)), None)


def label(path: Sequence[str]) -> str:
    return " › ".join(name.replace("_", " ").strip() or json.dumps(name) for name in path)


def once_accepted(held: Record, wish: Record, now: datetime) -> dict[str, Any]:
    """The held document's columns when a person grants a wish. Its fields are the agent's again."""
    value = paths.overlay(held.value, wish.value, wish.corrected_paths)
    still_corrected = paths.apart_from(held.corrected_paths, wish.corrected_paths)
    fields = content(wish.value if paths.same(value, wish.value) else value)
    fields["corrected_fields"] = still_corrected
    if not still_corrected:
        fields["evidence_kind"] = EvidenceKind.AGENT_CLAIM
    if WHOLE in wish.corrected_paths and not held.holds_at(now):
        later = timeline.in_line(held.line).filter(valid_from__gte=held.valid_from)
        is_overtaken = later.exclude(id=held.id).exists()
        fields["valid_from"] = now if is_overtaken else min(held.valid_from, now)
        fields["ends_at"] = None
    return fields


def _words(value: Any) -> str:
    if value is ABSENT or value is None or value in ("", [], {}):
        return "—"
    if isinstance(value, list):
        return ", ".join(map(_words, value))
    if isinstance(value, dict):
        return f"({'; '.join(f'{label([name])}: {_words(v)}' for name, v in value.items())})"
    return value if isinstance(value, str) else json.dumps(value)
