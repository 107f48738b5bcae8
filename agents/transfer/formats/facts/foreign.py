"""Renames another system's fields. Its names are exact, so none is guessed at."""

from collections.abc import Collection, Mapping
from typing import Any

from agents.transfer.formats.facts.fields import is_empty, put
from agents.transfer.formats.facts.mapping import not_carried
from agents.transfer.formats.facts.rows import Row, Rows


def translated(row: Row, ours: Mapping[str, str], derived: Collection[str]) -> Rows:
    """What is neither in `ours` nor `derived` from the rest goes into the metadata."""
    own = row.fields.get("metadata")
    metadata = dict(own) if isinstance(own, dict) else {}
    fields: dict[str, Any] = {"statement": None, "metadata": metadata}
    for name, value in row.fields.items():
        if is_empty(value) or (name == "metadata" and isinstance(value, dict)):
            continue
        if name in ours:
            fields[ours[name]] = value
        elif name in derived:
            yield not_carried(name, row.place)
        else:
            put(metadata, name, value)
    yield Row(row.place, fields)
