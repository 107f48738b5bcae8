"""The text by which a record or a turn is found."""

from collections.abc import Iterator
from typing import Any

from agents.core import limits
from agents.core.text import storable
from agents.memory.claims import WORDED
from agents.memory.models import Snapshot


def of_record(record: Snapshot) -> str:
    """The statement, and then whatever the other fields add to it."""
    extras = (word for name in WORDED[1:] for word in _scalars(getattr(record, name)))
    added = " ".join(word for word in extras if word not in record.statement)[: limits.VALUE_BYTES]
    return f"{record.statement}\n{added}" if added else record.statement


def of_value(value: Any) -> str:
    """The names and the scalars in any JSON."""
    return " ".join(_scalars(value))


def of_turn(author: str, text: str) -> str:
    """For a model. Without its speaker, "Hi Ann!" is the nearest to every question about Ann."""
    return f"{author[: limits.LABEL_CHARS]}: {text}" if author else text


def _scalars(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        for name, inner in value.items():
            yield storable(name)
            yield from _scalars(inner)
    elif isinstance(value, list):
        for inner in value:
            yield from _scalars(inner)
    elif value is not None:
        yield storable(str(value))
