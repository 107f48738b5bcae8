"""A plain list, as it is typed or pasted: a statement on each line."""

import re
from contextlib import closing

from django.utils.translation import gettext_noop

from agents.core import limits
from agents.transfer.files import decoding, jsons
from agents.transfer.files.bundle import Source
from agents.transfer.files.excess import too_long
from agents.transfer.files.lines import lines
from agents.transfer.formats.facts import dates
from agents.transfer.formats.facts.rows import Layout, Row, Rows
from agents.transfer.notes import Note, Place, Unit
from agents.transfer.options import Options

_HEADING = gettext_noop("This line is a heading.")
_SUFFIXES = (".txt", ".text", ".md", ".markdown", ".list")
_MARKER = re.compile(
    r"\s*+(?:[-*+–—](?:\s++|$)|[•·◦▪●○■‣⁃\uf0b7✓✔]\s*+"
    r"|\(?\d{1,3}[.)](?:\s++|$)|\d{1,3}\)"
    r"|(?:[-–—]|\d{1,3}\.)(?=[A-Z][a-z]|[А-ЯЁа-яё]))(?:\[[ xX]\]\s++)?"
)
_LONG_NUMBER = re.compile(r"\s*+(\d{4,7})[.)]\s++")
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1a\x1c-\x1f\x7f]")
_OTHER_SYNTAX = re.compile(r"\s*(<[?!a-zA-Z]|%PDF|%!PS|\{|#!|-----BEGIN|SQLite format|PGDMP)")
_TITLE = re.compile(r"#{1,6}\s|\*\*[^*.]{1,60}\*\*$")
# How a chat lists its memories when asked to: `[2026-03-04] - Likes tea`.
_DATED = re.compile(r"\[([^\[\]]{4,30})\](?:\s*+[-–—:.])?\s++(?=\S)")
_UNDATED = re.compile(
    r"(date )?(unknown|unavailable|not available)|no date|без даты", re.IGNORECASE
)
_WORD = re.compile(r"[^\W_]")


def is_prose(start: str) -> bool:
    """Rather than binary data or markup. A stray control character is cleaned away later."""
    is_binary = len(_CONTROL.findall(start)) > len(start) / 50 + 1
    return bool(_WORD.search(start)) and not is_binary and not _OTHER_SYNTAX.match(start)


def is_named_as_text(source: Source) -> bool:
    """Or as nothing in particular, like `Notes 25.01`."""
    return source.suffix in _SUFFIXES or not source.suffix[1:2].isalpha()


def marker_of(line: str) -> str:
    return found[0] if (found := _MARKER.match(line)) else ""


def _holds(source: Source, is_alone: bool) -> bool:
    """Among other files, only if it is named as text and has bullets or numbers."""
    if not is_named_as_text(source):
        return False
    if _CONTROL.search(source.start) or not is_prose(source.start) or jsons.looks_like_json(source):
        return False
    return is_alone or (source.suffix in _SUFFIXES and _is_mostly_marked(source))


def _rows(source: Source, options: Options) -> Rows:
    first = [bool(marker_of(line)) for line in source.start[:4096].splitlines() if line.strip()]
    in_title = first[:2] == [False, True] and sum(first) > 1
    entry: list[str] = []  # a marked line, and the indented ones that continue it
    place, indent, chars, count = Place(Unit.LINE, 0), 0, 0, 0
    with closing(lines(source)) as text:
        for number, line in enumerate(text, 1):
            if len(_CONTROL.findall(line)) > 1:
                raise decoding.undecodable()
            marker = marker_of(line) or _next_number(line, count)
            words = line[len(marker) :].strip()
            if entry and words and not marker and _indent(line) > indent:
                entry.append(words)
                if (chars := chars + len(line)) > limits.IMPORT_ROW_CHARS:
                    raise too_long(place, limits.IMPORT_ROW_CHARS)
                continue
            if entry:
                yield _row(place, " ".join(entry))
            entry, place, indent, chars = [], Place(Unit.LINE, number), _indent(line), 0
            if not _WORD.search(words) and words.isascii():
                continue  # blank, or a rule such as ---
            if marker:
                entry, count = [words], count + 1
            elif in_title or words.endswith(":") or _TITLE.match(words):
                yield Note("not_a_fact", _HEADING, place, value=words)
            else:
                yield _row(place, words)
            in_title = False
    if entry:
        yield _row(place, " ".join(entry))


LAYOUT = Layout(_holds, _rows)


def _row(place: Place, words: str) -> Row:
    if dated := _DATED.match(words):
        if dates.readings(dated[1], "UTC").by_order and not dated[1].isdecimal():
            return Row(place, {"statement": words[dated.end() :], "recorded_at": dated[1]})
        if _UNDATED.fullmatch(dated[1]):
            words = words[dated.end() :]
    return Row(place, {"statement": words})


def _is_mostly_marked(source: Source) -> bool:
    marked = [bool(marker_of(line)) for line in source.start.splitlines() if line.strip()]
    return sum(marked) > len(marked) / 2


def _next_number(line: str, count: int) -> str:
    """`2019. Moved to Kazan` keeps its year, unless it is the 2,019th entry."""
    found = _LONG_NUMBER.match(line)
    return found[0] if found and int(found[1]) == count + 1 else ""


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
