"""The blocks of a Markdown page, as far as a list of entries needs them, one line at a time."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import IO

from agents.core import limits
from agents.transfer.files.excess import too_long
from agents.transfer.markdown.entries import DETAILS, MARKER
from agents.transfer.notes import Place, Unit

_HEADING = re.compile(r" {0,3}(#{1,6})(?:[ \t]+|$)")
_BULLET = re.compile(r"([ \t]*)(?:[-*+•]|(?P<number>[0-9]{1,9})[.)])(?:[ \t]+|$)")
_RULE = re.compile(r" {0,3}(?:[-*_=][ \t]*){3,}")
_DETAIL = re.compile(rf"({'|'.join(DETAILS)}) ?:(?: |$)", re.IGNORECASE)


@dataclass
class Heading:
    level: int
    text: str


@dataclass
class Prose:
    """A paragraph outside the lists."""

    line: int
    text: str


@dataclass
class Entry:
    """A list item: its own paragraph first, then one for each item inside it."""

    line: int
    indent: int
    is_numbered: bool
    paragraphs: list[list[str]] = field(default_factory=list)
    size: int = 0

    @property
    def text(self) -> str:
        return " ".join(self.paragraphs[0])

    @property
    def details(self) -> list[tuple[str, str]]:
        """The name is empty for a line that is not one of `DETAILS`."""
        texts = (" ".join(paragraph) for paragraph in self.paragraphs[1:])
        found = ((_DETAIL.match(text), text) for text in texts)
        return [
            (name[1].lower(), text[name.end() :]) if name else ("", text) for name, text in found
        ]

    def add(self, text: str, *, begins: bool = False) -> None:
        self.size += len(text) + 1
        if self.size > limits.MARKDOWN_ENTRY_CHARS:
            raise too_long(Place(Unit.LINE, self.line), limits.MARKDOWN_ENTRY_CHARS)
        if begins:
            self.paragraphs.append([])
        self.paragraphs[-1].append(text)


def blocks(page: IO[str]) -> Iterator[Heading | Prose | Entry]:
    entry, is_after_gap, in_prose = None, True, False
    for number, line in _lines(page):
        text = line.strip(" \t")
        if not text:
            is_after_gap, in_prose = True, False
            continue
        heading, is_rule = _HEADING.match(line), _RULE.fullmatch(line)
        bullet = None if is_rule else _BULLET.match(line)
        indent = len(line.removesuffix(text).expandtabs(4))
        # Wrapping can put a year and its full stop first in a line.
        if bullet and bullet["number"] and entry and not (is_after_gap or entry.is_numbered):
            bullet = bullet if not indent and _is_complete(entry) else None
        rest = line[bullet.end() :] if bullet else text
        if entry and bullet and indent > entry.indent and not MARKER.search(rest):
            entry.add(rest, begins=True)
        elif entry and not (heading or is_rule or bullet) and (indent or not is_after_gap):
            entry.add(rest)
        else:
            if entry:
                yield entry
            entry = None
            if bullet:
                entry = Entry(number, indent, is_numbered=bool(bullet["number"]))
                entry.add(rest, begins=True)
            elif heading:
                yield Heading(len(heading[1]), line[heading.end() :])
            elif not (is_rule or in_prose):
                yield Prose(number, text)
            in_prose = not (bullet or heading or is_rule)
        is_after_gap = False
    if entry:
        yield entry


def _is_complete(entry: Entry) -> bool:
    return entry.paragraphs[-1][-1].endswith("-->")


def _lines(page: IO[str]) -> Iterator[tuple[int, str]]:
    most = limits.MARKDOWN_ENTRY_CHARS
    for number, line in enumerate(iter(partial(page.readline, most + 1), ""), 1):
        if len(line) > most:
            raise too_long(Place(Unit.LINE, number), most)
        yield number, line.rstrip(" \t\r\n")
