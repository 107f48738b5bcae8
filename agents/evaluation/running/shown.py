"""Reads a context as the model would: piece by piece, each with where it came from."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from agents.contexts import fence, lines
from agents.contexts.models import Context
from agents.contexts.vocabulary import ItemType, Section
from agents.memory.models import Evidence
from agents.recall.texts import of_value

Place = tuple[str, str]  # a thread, and a message in it

_ABOUT_THE_ITEM = {"type", "role", "name", "source", "from", "marks", "hint", "changes", "rivals"}
_DATES = {"date", "until", "corrected"}


@dataclass(frozen=True)
class Piece:
    text: str
    places: frozenset[Place] = frozenset()  # the messages that it gives, or was drawn from
    is_part: bool = False  # It is a small part of them, which says nothing of the rest.
    is_marked: bool = False  # The model is told that it does not stand.


def is_small(part: str, whole_chars: int) -> bool:
    return 0 < 2 * len(part) < whole_chars


def pieces_of(context: Context, lengths: Mapping[Place, int]) -> list[Piece]:
    """All but the instructions and the question. `lengths` are those of the scenario's messages."""
    quoted = _quotes(context)
    pieces: list[Piece] = []
    for message, origin in zip(context.messages, context.origins, strict=True):
        section, text = origin["section"], message["content"] or ""
        if section == Section.TASK:
            pieces += (Piece(_words(fields)) for fields in _lines(text))
        elif section == Section.TURNS:
            pieces += _of_turn(text, (context.thread_name, origin["message_id"]), lengths)
        elif section in (Section.PROFILE, Section.RECALLED, Section.SUMMARY):
            entries = [e for e in context.included if e["section"] == section and e["tokens"]]
            for fields, entry in zip(_lines(text), entries, strict=True):
                pieces += _of_item(fields, entry, quoted, lengths)
    return pieces


def _of_turn(text: str, place: Place, lengths: Mapping[Place, int]) -> Iterator[Piece]:
    said, _heading, note = text.partition(fence.NOTE.heading)
    if said.strip() != lines.WITHHELD:
        yield Piece(said, frozenset([place]), is_small(said, lengths.get(place, 0)), bool(note))
    yield from _current_values(_lines(note))


def _of_item(
    fields: dict[str, Any],
    entry: dict[str, Any],
    quoted: Mapping[str, Mapping[Place, str]],
    lengths: Mapping[Place, int],
) -> Iterator[Piece]:
    text = _words(fields)
    if entry["type"] == ItemType.MEMORY:
        yield Piece(text)
        told = quoted.get(entry["id"], {})
    elif entry["section"] == Section.SUMMARY:
        told = {(entry["thread_id"], entry["message_id"]): text}
    else:
        place, told = (entry["thread_id"], entry["message_id"]), {}
        is_part = is_small(text, lengths.get(place, 0))
        yield Piece(text, frozenset([place]), is_part, is_marked="changes" in fields)
    for place, quote in told.items():
        yield Piece(text, frozenset([place]), is_small(quote, lengths.get(place, 0)))
    yield from _current_values(fields.get("changes", []))
    yield from (Piece(_words(rival), is_marked=True) for rival in fields.get("rivals", []))


def _current_values(changes: list[dict[str, Any]]) -> Iterator[Piece]:
    return (Piece(_words(change["now"])) for change in changes if "now" in change)


def _quotes(context: Context) -> dict[str, dict[Place, str]]:
    """For each record in the context, what it quotes of each message."""
    ids = [entry["id"] for entry in context.included if entry["type"] == ItemType.MEMORY]
    rows = Evidence.objects.filter(record__in=ids, message__isnull=False)
    quoted: dict[str, dict[Place, str]] = defaultdict(dict)
    for id, thread, message, quote in rows.values_list(
        "record", "message__thread__name", "message__name", "quote"
    ):
        quoted[str(id)][thread, message] = quote
    return quoted


def _lines(fenced: str) -> list[dict[str, Any]]:
    return [json.loads(line) for line in fenced.split("\n") if line.startswith("{")]


def _words(fields: Mapping[str, Any]) -> str:
    told = (value for name, value in fields.items() if name not in _ABOUT_THE_ITEM | _DATES)
    return "\n".join(map(of_value, told))
