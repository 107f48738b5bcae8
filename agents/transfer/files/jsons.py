"""Reads JSON one list element at a time, so that a file may be far larger than memory.

The standard decoder does the parsing. Unlike the streaming libraries it takes what real exports
hold, such as half a surrogate pair, and an element's size is known before it is built.
"""

import json
import re
from collections.abc import Collection, Iterator
from contextlib import closing
from typing import IO, Any

from django.utils.translation import gettext_noop

from agents.core import limits
from agents.transfer.files.bundle import Source
from agents.transfer.notes import Place, Unit, Unreadable

_BLOCK = 256 * 1024
_NOT_SPACE = re.compile(r"[^ \t\r\n]")
_DECODER = json.JSONDecoder(strict=False)


def values(source: Source, within: Collection[str] = ()) -> Iterator[Any]:
    """The elements of a list, the lines of JSON Lines, or a lone value.

    An object that has lists under the keys `within` gives their elements instead of itself.
    """
    with source.text() as text:
        scanner = _Scanner(text)
        while first := scanner.peek():
            if first == "[":
                yield from scanner.elements()
            elif first == "{" and within:
                yield from scanner.unwrapped(within)
            else:
                yield scanner.value()


def first(source: Source, within: Collection[str] = ()) -> Any:
    """For telling formats apart. None if the file has no value, or does not begin like JSON."""
    if not looks_like_json(source):
        return None
    found: Any = values(source, within)
    with closing(found):
        return next(found, None)


def looks_like_json(source: Source) -> bool:
    start = source.head.lstrip(b"\xef\xbb\xbf\xff\xfe\x00 \t\r\n").replace(b"\x00", b"")
    return bool(re.match(rb'\{\s*["}]|\[\s*[\[\]{"]|"\s*[{\[]\s*(\\|\{)', start))


class _Scanner:
    def __init__(self, text: IO[str]) -> None:
        self._text, self._buffer, self._at, self._lines = text, "", 0, 1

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
                    self._at += length
                    return value

    def elements(self) -> Iterator[Any]:
        for _element in self._separated("]"):
            yield self.value()

    def unwrapped(self, within: Collection[str]) -> Iterator[Any]:
        rest, is_wrapper = {}, False
        for _member in self._separated("}"):
            if self.peek() != '"':
                raise self._malformed(self._at)
            key = self.value()
            self._take(":")
            if key in within and self.peek() == "[":
                is_wrapper = True
                yield from self.elements()
            else:
                rest[key] = self.value()
        if not is_wrapper:
            yield rest

    def _separated(self, closer: str) -> Iterator[None]:
        self._at += 1
        while self.peek() != closer:
            yield
            if self.peek() != closer:
                self._take(",")
        self._at += 1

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
        self._buffer, self._at = self._buffer[self._at :] + more, 0
        return bool(more)

    def _place(self, at: int) -> Place:
        return Place(Unit.LINE, self._lines + self._buffer.count("\n", 0, at))

    def _malformed(self, at: int) -> Unreadable:
        message = gettext_noop("This is not valid JSON, or the file is cut short.")
        return Unreadable("malformed", message, self._place(at), value=self._buffer[at : at + 40])


def too_deep(place: Place | None) -> Unreadable:
    message = gettext_noop("Data may nest %(limit)s levels deep at most.")
    return Unreadable("too_deep", message, place, params={"limit": limits.JSON_DEPTH})


def too_long(place: Place | None) -> Unreadable:
    message = gettext_noop("One record or conversation may be %(limit)s characters at most.")
    params = {"limit": f"{limits.IMPORT_ITEM_CHARS:,}"}
    return Unreadable("item_too_large", message, place, params=params)
