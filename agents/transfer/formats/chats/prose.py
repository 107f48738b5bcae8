"""Memories that other systems keep as text or Markdown."""

import re
from collections.abc import Iterator

import msgspec

from agents.core import limits
from agents.transfer.formats.base import Found
from agents.transfer.formats.chats.remarks import Remark
from agents.transfer.items.fact import Fact

_FRONT_MATTER = re.compile(r"---[ \t]*\n(.{0,4000}?)^---[ \t]*$", re.DOTALL | re.MULTILINE)
_HEADING = re.compile(r"#{1,6} (.{1,200})|(\*{1,2})([^*]{1,200})\2:?")
_BULLET = re.compile(r"(?:[-*•]|\d{1,3}[.)]) +")
_RULE = re.compile(r"[-*_]{3,}")


def in_records(fact: Fact, label: str = "") -> Found:
    """The fact, or its pieces if it is too long for a record. Each begins with the label."""
    lead = f"{label[: limits.LABEL_CHARS]}: " if label else ""
    pieces = list(_pieces(fact.statement.strip(), limits.STATEMENT_CHARS - len(lead)))
    if len(pieces) != 1:
        yield (Remark.SPLIT if pieces else Remark.EMPTY_MEMORY).at(fact.place)
    for number, piece in enumerate(pieces, 1):
        id = f"{fact.id}#{number}" if fact.id and number > 1 else fact.id
        yield msgspec.structs.replace(fact, statement=lead + piece, id=id)


def parted(markdown: str) -> tuple[str, str]:
    """The front matter, if there is any, and the body."""
    markdown = markdown.replace("\r\n", "\n")
    found = _FRONT_MATTER.match(markdown)
    return (found[1], markdown[found.end() :]) if found else ("", markdown)


def points(markdown: str) -> Iterator[tuple[str, str]]:
    """Each paragraph and each item of a list, after the heading that it stands under."""
    heading = ""
    lines: list[str] = []
    for line in [*map(str.rstrip, markdown.splitlines()), ""]:
        titled, bullet = _HEADING.fullmatch(line), _BULLET.match(line)
        is_break = not line or _RULE.fullmatch(line)
        if lines and (titled or bullet or is_break):
            yield heading, "\n".join(lines)
            lines = []
        if titled:
            heading = (titled[1] or titled[3]).strip()
        elif not is_break:
            lines.append(line[bullet.end() :] if bullet else line)


def _pieces(text: str, most: int) -> Iterator[str]:
    start = 0
    while start < len(text):
        stop = start + most
        if stop < len(text):
            breaks = (text.rfind(mark, start + most // 2, stop) for mark in ("\n\n", "\n", " "))
            stop = next((at for at in breaks if at > 0), stop)
        if piece := text[start:stop].strip():
            yield piece
        start = stop
