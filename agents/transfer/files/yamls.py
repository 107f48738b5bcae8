"""Reads YAML one list element at a time, as plain data.

Only the library's parser is used. Its loaders hold a whole document in memory, expand aliases
without limit, and read `no` as false, `1.10` as 1.1 and `010` as 8.
"""

import json
import re
from collections.abc import Collection, Iterator
from contextlib import closing, suppress
from typing import Any, NamedTuple

import yaml
from django.utils.translation import gettext_noop

from agents.core import limits
from agents.transfer.files.bundle import Source
from agents.transfer.files.excess import too_deep, too_long
from agents.transfer.files.jsons import Beside
from agents.transfer.files.lines import lines
from agents.transfer.notes import Place, Unit, Unreadable

Values = Iterator[tuple[Place, Any, Beside]]

_MALFORMED = gettext_noop(
    "This is not valid YAML. Indent with spaces, and put text that holds “: ” in quotes."
)
_TAGGED = gettext_noop("A YAML tag asks for something other than plain data.")
_TWICE = gettext_noop("This key is given twice. Put a line of --- between two records.")
_ALIASES = gettext_noop("With its aliases written out, this YAML would be too large.")

_WORDS = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
_NUMBER = re.compile(r"-?[0-9][0-9.e+-]{0,30}")
_STANDARD = "tag:yaml.org,2002:"
_PLAIN_TAGS = {
    _STANDARD + name for name in ("str", "int", "float", "bool", "null", "timestamp", "seq", "map")
}
# Text copied from a web page has no-break spaces where the syntax needs plain ones.
_SYNTAX = re.compile(r"^[ \xa0-]*+(?:[\w ]++:\xa0++)?")
_NODE_COST = 8  # in characters, so that empty nodes count too


class PlacedList(list[Any]):
    """A list that knows where each of its elements begins."""

    def __init__(self) -> None:
        super().__init__()
        self.places: list[Place] = []


class _Anchored(NamedTuple):
    value: Any
    cost: int
    depth: int


def values(source: Source, within: Collection[str]) -> Values:
    """As `jsons.placed_values`, over all the documents, each with its line."""
    with closing(lines(source)) as text:
        builder = _Builder(text)
        try:
            yield from builder.documents(within)
        except yaml.YAMLError as error:
            mark = getattr(error, "problem_mark", None)
            place = Place(Unit.LINE, mark.line + 1 if mark else builder.lines_read)
            if "nesting depth" in str(error):  # The parser looks ahead, and has its own limit.
                raise too_deep(place) from None
            raise Unreadable("malformed", _MALFORMED, place) from None


def scalar(written: str) -> Any:
    """A number only if it would be printed just so again."""
    if _NUMBER.fullmatch(written):
        with suppress(ValueError):
            if json.dumps(number := json.loads(written)) == written:
                return number
    return _WORDS.get(written, written)


class _Builder:
    def __init__(self, text: Iterator[str]) -> None:
        self._text = text
        self._anchors: dict[str, _Anchored] = {}
        self.lines_read = 0
        self._read = self._cost = self._deepest = 0  # of the current record
        self._anchored = 0  # the cost of all anchors and aliases so far
        loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
        self._events: Iterator[Any] = yaml.parse(self, loader)

    def read(self, size: int = -1) -> str:
        """For the parser."""
        line = next(self._text, "")
        self.lines_read += bool(line)
        self._read += len(line)
        if self._read > limits.IMPORT_ROW_CHARS:
            raise too_long(Place(Unit.LINE, self.lines_read), limits.IMPORT_ROW_CHARS)
        if "\xa0" in line:
            return _SYNTAX.sub(lambda found: found[0].replace("\xa0", " "), line, count=1)
        return line

    def documents(self, within: Collection[str]) -> Values:
        for event in self._events:
            self._read = self._cost = 0
            if isinstance(event, yaml.SequenceStartEvent):
                yield from self._elements(event)
            elif isinstance(event, yaml.MappingStartEvent):
                yield from self._unwrapped(event, within)
            elif isinstance(event, yaml.NodeEvent) and (value := self._node(event, 0)) is not None:
                yield _place(event), value, None

    def _elements(self, start: Any, beside: Beside = None) -> Values:
        _check_tag(start)
        for event in self._children():
            yield _place(event), self._node(event, 0), beside
            self._read = self._cost = 0

    def _unwrapped(self, start: Any, within: Collection[str]) -> Values:
        _check_tag(start)
        rest: dict[str, Any] = {}
        is_wrapper = False
        for key, event in self._members(rest):
            if key in within and isinstance(event, yaml.SequenceStartEvent):
                is_wrapper, cost = True, self._cost
                yield from self._elements(event, rest)
                self._cost = cost
            else:
                rest[key] = self._node(event, 1)
        if not is_wrapper:
            yield _place(start), _merged(rest), None

    def _node(self, event: Any, depth: int) -> Any:
        if isinstance(event, yaml.AliasEvent):
            return self._aliased(event, depth)
        _check_tag(event)
        cost, deepest, self._deepest = self._cost, self._deepest, depth
        self._spend(event, _NODE_COST + len(getattr(event, "value", "")), depth)
        value: Any
        if isinstance(event, yaml.ScalarEvent):
            is_text = event.style or event.tag in ("!", _STANDARD + "str")
            value = event.value if is_text else scalar(event.value)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = PlacedList()
            for child in self._children():
                value.places.append(_place(child))
                value.append(self._node(child, depth + 1))
        else:
            value = {}
            for key, child in self._members(value):
                value[key] = self._node(child, depth + 1)
            value = _merged(value)
        if event.anchor:
            self._anchors[event.anchor] = _Anchored(value, self._cost - cost, self._deepest - depth)
            self._count_anchored(event, self._cost - cost + len(event.anchor))
        self._deepest = max(deepest, self._deepest)
        return value

    def _aliased(self, event: Any, depth: int) -> Any:
        if not (anchored := self._anchors.get(event.anchor)):
            raise Unreadable("malformed", _MALFORMED, _place(event), value=f"*{event.anchor}")
        self._count_anchored(event, anchored.cost)
        if self._cost + anchored.cost > limits.IMPORT_ROW_CHARS:
            raise Unreadable("too_many_aliases", _ALIASES, _place(event))
        self._spend(event, anchored.cost, depth + anchored.depth)
        return anchored.value

    def _spend(self, event: Any, cost: int, depth: int) -> None:
        self._cost += cost
        self._deepest = max(self._deepest, depth)
        if depth > limits.IMPORT_DEPTH:
            raise too_deep(_place(event))
        if self._cost > limits.IMPORT_ROW_CHARS:
            raise too_long(_place(event), limits.IMPORT_ROW_CHARS)

    def _count_anchored(self, event: Any, cost: int) -> None:
        self._anchored += cost
        if self._anchored > limits.IMPORT_ITEM_CHARS:
            raise Unreadable("too_many_aliases", _ALIASES, _place(event))

    def _children(self) -> Iterator[Any]:
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            yield event

    def _members(self, known: Collection[str]) -> Iterator[tuple[str, Any]]:
        """Each key as it is written, with the event that begins its value."""
        for event in self._children():
            if not isinstance(event, yaml.ScalarEvent):
                raise Unreadable("malformed", _MALFORMED, _place(event))
            if event.value in known:
                raise Unreadable("repeated_key", _TWICE, _place(event), value=event.value)
            self._spend(event, len(event.value), 0)
            yield event.value, next(self._events)


def _merged(mapping: dict[str, Any]) -> dict[str, Any]:
    """`<<: *defaults`."""
    bases = mapping.get("<<")
    bases = bases if isinstance(bases, list) else [bases]
    if not all(isinstance(base, dict) for base in bases):
        return mapping
    own = {key: value for key, value in mapping.items() if key != "<<"}
    return {key: value for base in (*reversed(bases), own) for key, value in base.items()}


def _check_tag(event: Any) -> None:
    if event.tag not in (None, "!") and event.tag not in _PLAIN_TAGS:
        raise Unreadable("yaml_tag", _TAGGED, _place(event), value=event.tag)


def _place(event: Any) -> Place:
    return Place(Unit.LINE, event.start_mark.line + 1)
