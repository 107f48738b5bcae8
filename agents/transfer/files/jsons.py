"""Reads JSON one list element at a time, so that a file may be far larger than memory.

The standard decoder does the parsing. Unlike the streaming libraries it takes what real exports
hold, such as half a surrogate pair, and an element's size is known before it is built.
"""

import io
import json
import re
from collections.abc import Collection, Generator, Iterator
from contextlib import closing
from dataclasses import replace
from itertools import pairwise
from typing import IO, Any

from django.utils.translation import gettext_noop

from agents.core import limits
from agents.transfer.files.bundle import Source
from agents.transfer.files.excess import too_deep, too_long
from agents.transfer.files.lines import lines
from agents.transfer.notes import Note, Place, Unit, Unreadable, excerpt

Beside = dict[str, Any] | None  # It fills up as the file is read.
Placed = tuple[Place | None, Any, Beside]

_BAD_LINE = gettext_noop("This line is not valid JSON.")
_TOO_DENSE = gettext_noop("One record or conversation may hold about %(limit)s values at most.")
_LINES_TRIED = 20
_BLOCK = 256 * 1024
_NOT_SPACE = re.compile(r"[^ \t\r\n]")
_LINE_END = re.compile(r"[\r\n]")
_OPENING = re.compile(
    r"""(?:\s*+//.*+)*+ \s*+ (?: \{\s*["}] | \[\s*[\[\]{"] | "\s*[{\[]\s*[\\{] )""", re.VERBOSE
)
_DECODER = json.JSONDecoder(strict=False)


def values(source: Source, within: Collection[str] = ()) -> Generator[Any, None, None]:
    """The elements of a list, the lines of JSON Lines, or a lone value.

    An object that has lists under the keys `within` gives their elements instead of itself. A
    line of JSON Lines that can't be parsed gives a `Note`.
    """
    for _line, value, _beside in placed_values(source, within):
        yield value


def placed_values(source: Source, within: Collection[str]) -> Iterator[Placed]:
    """As `values`, each after its line if the file is JSON Lines, and with what is beside it."""
    if not is_json_lines(source):
        with source.text() as text:
            yield from ((None, *found) for found in _wrapped_values(text, within))
        return
    for place, line in _filled_lines(source):
        yield from ((place, *found) for found in _in_line(line, place, within))


def in_lists(source: Source) -> Iterator[tuple[int, Any]]:
    """As `values`, each after the number of its list, for a file that has one on every line."""
    if is_json_lines(source):
        for place, line in _filled_lines(source):
            number = place.number if line.startswith("[") else 0
            yield from ((number, value) for value, _beside in _in_line(line, place, ()))
        return
    with source.text() as text:
        scanner, number = _Scanner(text), 0
        while first := scanner.peek():
            if first == "/":
                scanner.skip_comment()
            elif first == "[":
                number += 1
                yield from ((number, element) for element in scanner.elements())
            else:
                yield 0, scanner.value()


def looks_like_json(source: Source) -> bool:
    return source.suffix not in (".yaml", ".yml") and bool(_OPENING.match(source.start))


def depth(value: object) -> int:
    deepest, level = 0, [value]
    while holders := [each for each in level if isinstance(each, (dict, list))]:
        deepest, level = deepest + 1, []
        for holder in holders:
            level += holder.values() if isinstance(holder, dict) else holder
    return deepest


def is_json_lines(source: Source) -> bool:
    """No single document begins with a whole value and goes on, or has two without a comma."""
    filled = [line.strip() for line in source.start.split("\n", _LINES_TRIED)[:_LINES_TRIED]]
    filled = [line for line in filled if line and not line.startswith("//")]
    if len(filled) < 2:  # The first line may be longer than the start.
        return source.suffix in (".jsonl", ".ndjson") and source.start.startswith("{")
    if len(filled[1]) > 1 and _is_whole(filled[0].removesuffix(",")):
        return True
    return any(all(map(_is_whole, pair)) for pair in pairwise(filled))


def _is_whole(line: str) -> bool:
    try:
        return isinstance(_DECODER.decode(line), dict | list)
    except (ValueError, RecursionError):
        return False


def _filled_lines(source: Source) -> Iterator[tuple[Place, str]]:
    with closing(lines(source, limits.IMPORT_ITEM_CHARS)) as text:
        for number, line in enumerate(text, 1):
            if filled := line.strip().removeprefix("\ufeff"):  # Joined files keep their marks.
                yield Place(Unit.LINE, number), filled


def _in_line(line: str, place: Place, within: Collection[str]) -> list[tuple[Any, Beside]]:
    try:
        return list(_wrapped_values(io.StringIO(line.removesuffix(",")), within))
    except Unreadable as refusal:
        if refusal.note.code != "malformed":
            refusal.note = replace(refusal.note, place=place)
            raise
        return [(Note("malformed", _BAD_LINE, place, value=excerpt(line)), None)]


def _wrapped_values(text: IO[str], within: Collection[str]) -> Iterator[tuple[Any, Beside]]:
    scanner = _Scanner(text)
    while first := scanner.peek():
        if first == "/":
            scanner.skip_comment()
        elif first == "[":
            yield from ((element, None) for element in scanner.elements())
        elif first == "{" and within:
            yield from scanner.unwrapped(within)
        else:
            yield scanner.value(), None


class _Scanner:
    def __init__(self, text: IO[str]) -> None:
        self._text, self._buffer, self._at, self._lines = text, "", 0, 1
        self._passed = 0  # characters before the buffer

    def peek(self) -> str:
        """The next character that is not a space, or nothing at the end."""
        while not (found := _NOT_SPACE.search(self._buffer, self._at)):
            self._at = len(self._buffer)
            if not self._read_more():
                return ""
        self._at = found.start()
        return found[0]

    def value(self) -> Any:
        self.peek()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._buffer, self._at)
            except json.JSONDecodeError as error:
                is_cut = error.pos > len(self._buffer) - 16 or error.msg.startswith("Unterminated")
                offset = error.pos - self._at
                if not (is_cut and self._read_more()):
                    raise self._malformed(self._at + offset) from None
            except RecursionError:
                raise too_deep(self._place(self._at)) from None
            except ValueError:  # a number of thousands of digits
                raise self._malformed(self._at) from None
            else:
                # A number at the buffer's end may go on.
                length = end - self._at
                if end < len(self._buffer) - 2 or not self._read_more():
                    self._check(value, length)
                    self._at += length
                    return value

    def skip_comment(self) -> None:
        while not (end := _LINE_END.search(self._buffer, self._at)) and self._read_more():
            pass
        if not self._buffer.startswith("//", self._at):
            raise self._malformed(self._at)
        self._at = end.end() if end else len(self._buffer)

    def elements(self) -> Iterator[Any]:
        for _element in self._separated("]"):
            yield self.value()

    def unwrapped(self, within: Collection[str]) -> Iterator[tuple[Any, Beside]]:
        rest: dict[str, Any] = {}
        is_wrapper, rest_chars = False, 0
        for _member in self._separated("}"):
            if self.peek() != '"':
                raise self._malformed(self._at)
            start = self._passed + self._at
            key = self.value()
            self._take(":")
            if key in within and self.peek() == "[":
                is_wrapper = True
                yield from ((element, rest) for element in self.elements())
            else:
                rest[key] = self.value()
                rest_chars += self._passed + self._at - start
                if rest_chars > limits.IMPORT_ITEM_CHARS:
                    raise too_long(self._place(self._at))
        if not is_wrapper:
            yield rest, None

    def _separated(self, closer: str) -> Iterator[None]:
        self._at += 1
        while self.peek() != closer:
            yield
            if self.peek() != closer:
                self._take(",")
        self._at += 1

    def _check(self, value: object, length: int) -> None:
        if length > 2 * limits.IMPORT_DEPTH and depth(value) > limits.IMPORT_DEPTH:
            raise too_deep(self._place(self._at))

    def _take(self, character: str) -> None:
        if self.peek() != character:
            raise self._malformed(self._at)
        self._at += 1

    def _read_more(self) -> bool:
        """Doubles what is pending, so that a large value is parsed only a few times."""
        pending = len(self._buffer) - self._at
        if pending > limits.IMPORT_ITEM_CHARS:
            raise too_long(self._place(self._at))
        more = self._text.read(max(_BLOCK, min(pending, limits.IMPORT_ITEM_CHARS + 1 - pending)))
        self._lines += self._buffer.count("\n", 0, self._at)
        self._passed += self._at
        self._buffer, self._at = self._buffer[self._at :] + more, 0
        # Parsed, a value takes some twenty times the room of `{},`.
        if pending > _BLOCK and sum(map(self._buffer.count, ",{[")) > limits.IMPORT_ITEM_VALUES:
            params = {"limit": f"{limits.IMPORT_ITEM_VALUES:,}"}
            raise Unreadable("item_too_large", _TOO_DENSE, self._place(0), params=params)
        return bool(more)

    def _place(self, at: int) -> Place:
        return Place(Unit.LINE, self._lines + self._buffer.count("\n", 0, at))

    def _malformed(self, at: int) -> Unreadable:
        message = gettext_noop("This is not valid JSON, or the file is cut short.")
        return Unreadable("malformed", message, self._place(at), value=self._buffer[at : at + 40])
