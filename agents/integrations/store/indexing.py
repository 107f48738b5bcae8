"""The text of a value that a search by `query` reads, chosen by LangGraph's field paths."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any

from django.db.models import Value

from agents.core import limits
from agents.core.keywords import KeywordVector
from agents.integrations.models import Entry, Item
from agents.memory.models import Record

_STEP = re.compile(r"\[[^\]]*\]|\{[^}]*\}|[^.\[{]+")
_POSITION = re.compile(r"\[(-?[0-9]{1,9})\]")


def index(item: Item, record: Record, now: datetime) -> None:
    text = indexed_text(record.value, item.indexed_fields)
    keywords = KeywordVector(Value(text)) if text else None
    Entry.objects.bulk_create(
        [Entry(record=record, item=item, keywords=keywords, updated_at=now)],
        update_conflicts=True,
        unique_fields=["record"],
        update_fields=["keywords", "updated_at"],
    )


def indexed_text(value: dict[str, Any], fields: Sequence[str] | None) -> str:
    chosen = (part for path in (["$"] if fields is None else fields) for part in _at(value, path))
    words, room = [], limits.STORE_INDEXED_CHARS
    for word in (word for part in chosen for word in _words(part)):
        words.append(word[:room])
        room -= len(word) + 1
        if room <= 0:
            break
    return " ".join(words)


def _at(value: Any, path: str) -> list[Any]:
    """`a.b`, `a[0]`, `a[-1]`, `a[*].b`, `a.*`, `{a,b.c}`, or `$` for the whole."""
    found = [value]
    for step in [] if path == "$" else _STEP.findall(path):
        found = [inner for outer in found for inner in _step_into(outer, step)]
    return found


def _step_into(value: Any, step: str) -> list[Any]:
    if isinstance(value, list):
        if (position := _POSITION.fullmatch(step)) and -len(value) <= int(position[1]) < len(value):
            return [value[int(position[1])]]
        return value if step in ("*", "[*]") else []
    if not isinstance(value, dict):
        return []
    if step.startswith("{"):
        choices = {choice.strip() for choice in step[1:-1].split(",")} - {"", "$"}
        return [inner for choice in sorted(choices) for inner in _at(value, choice)]
    return list(value.values()) if step == "*" else [value[step]] if step in value else []


def _words(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        for name, inner in value.items():
            yield name.replace("_", " ")
            yield from _words(inner)
    elif isinstance(value, list):
        for inner in value:
            yield from _words(inner)
    elif value is not None:
        yield str(value)
