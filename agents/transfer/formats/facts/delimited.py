"""Tables as text: CSV, TSV, and Markdown's."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from itertools import islice, pairwise
from typing import NamedTuple

from django.utils.translation import gettext_noop

from agents.core import limits
from agents.transfer.files import jsons
from agents.transfer.files.bundle import Source
from agents.transfer.files.excess import too_long, too_wide
from agents.transfer.files.lines import lines
from agents.transfer.formats.facts import tables
from agents.transfer.formats.facts.lists import is_named_as_text, is_prose, marker_of
from agents.transfer.formats.facts.rows import Layout, Rows
from agents.transfer.notes import Place, Unit, Unreadable
from agents.transfer.options import Options

_OPEN_QUOTE = gettext_noop("A quote that opens in this row is never closed where a cell ends.")
_SUFFIXES = (".csv", ".tsv", ".tab")
_DELIMITERS = ",;\t|"
_NONE = "\x1f"  # for a single column, whose commas are its text's own
_DECLARED = re.compile(r'\s*"?sep=(.)"?[,;\t]*(\r|\n|$)', re.IGNORECASE)
_BAR = re.compile(r"(?<!\\)\|")  # Markdown escapes one that is in a cell.
_RULE = re.compile(r"\s*:?-+:?\s*|")

csv.field_size_limit(max(csv.field_size_limit(), 2 * limits.IMPORT_ROW_CHARS))


class _Dialect(NamedTuple):
    delimiter: str
    is_spaced: bool = False  # A space follows each delimiter.
    fields: int = 0  # how many the header names
    header: int = 0  # how many filled rows are above it
    is_continued: bool = False  # A row below is as wide. A sentence may name two fields as well.


def _holds(source: Source, is_alone: bool) -> bool:
    if not is_prose(source.start) or jsons.looks_like_json(source):
        return False
    if source.suffix in _SUFFIXES:
        return is_alone or _dialect(source).fields > 0
    if not is_alone and source.suffix != ".txt":
        return False
    dialect = _dialect(source)
    is_headed = dialect.fields > 0 and dialect.header == 0
    if dialect.delimiter == _NONE:
        return is_headed and not _has_markers(source.start)
    is_even = is_alone and is_named_as_text(source) and _is_even(source, dialect.delimiter)
    is_table = dialect.fields > 1 and (dialect.is_continued or not dialect.is_spaced)
    return is_table or is_even or (is_headed and not dialect.is_spaced)


def _rows(source: Source, options: Options) -> Rows:
    dialect = _dialect(source)
    with closing(lines(source)) as text:
        # Where a comma is the decimal mark, programs don't separate with it.
        mark = "." if dialect.delimiter == "," else ""
        yield from tables.rows_of(_parsed(text, dialect), mark, may_shift=True)


LAYOUT = Layout(_holds, _rows)


def _dialect(source: Source) -> _Dialect:
    """The one in which a header shows best. `csv.Sniffer` is misled by titles and by prose."""
    declared = _DECLARED.match(source.start)
    delimiters = declared[1] if declared and declared[1] not in '"\r ' else _NONE + _DELIMITERS
    best, best_score = None, (0, 0)
    for delimiter in delimiters:
        sample = _sample(source.start, _Dialect(delimiter, is_spaced=True))
        if found := tables.header_in(sample):
            number, cells = sample[found[0]]
            if (score := (found[1], len(cells))) > best_score:
                unspaced = dict(_sample(source.start, _Dialect(delimiter)))
                is_spaced = unspaced.get(number) != cells
                is_continued = any(len(row) >= len(cells) for _, row in sample[found[0] + 1 :])
                best = _Dialect(delimiter, is_spaced, found[1], found[0], is_continued)
                best_score = score
    even = (each for each in delimiters if _is_even(source, each))
    return best or _Dialect(next(even, delimiters[0]))


def _sample(start: str, dialect: _Dialect) -> list[tables.Line]:
    sample: list[tables.Line] = []
    text = islice(io.StringIO(start, newline=""), 20 * limits.IMPORT_HEADER_ROWS)
    with suppress(Unreadable):
        for line in _parsed(text, dialect):
            if len(sample) == limits.IMPORT_HEADER_ROWS:
                break
            if any(cell.strip() for cell in line[1]):
                sample.append(line)
    return sample


def _is_even(source: Source, delimiter: str) -> bool:
    """Whether it is a table even without a header that we know."""
    if _has_markers(source.start):
        return False
    rows = [cells for _, cells in _sample(source.start, _Dialect(delimiter))]
    rows = rows[:-1] if len(rows) > 2 else rows  # The sample may end in the middle of one.
    if len(rows) < 2 or len({len(row) for row in rows}) > 1 or len(rows[0]) < 2:
        return False
    if source.suffix in _SUFFIXES or delimiter not in ",;":
        return True
    return not all(_is_punctuation(*pair) for row in rows for pair in pairwise(row))


def _is_punctuation(before: str, after: str) -> bool:
    """As in `Tea, not coffee` or `1,80`."""
    return not after[:1].strip() or (before[-1:] + after[0]).isdecimal()


def _has_markers(start: str) -> bool:
    return any(marker_of(line) for line in start.splitlines()[: limits.IMPORT_HEADER_ROWS])


def _parsed(text: Iterable[str], dialect: _Dialect) -> Iterator[tables.Line]:
    """Numbered as a spreadsheet shows them, where a cell of several lines is in one row."""
    pending: list[str] = []
    number = 1

    def watched() -> Iterator[str]:
        nonlocal number
        chars = 0
        for line in text:
            if not pending and line.isspace():
                number += 1
                continue
            chars = (chars if pending else 0) + len(line)
            if chars > limits.IMPORT_ROW_CHARS:
                raise too_long(Place(Unit.ROW, number), limits.IMPORT_ROW_CHARS)
            pending.append(line)
            yield line
        pending.append("")  # So that a quote left open in the last line spans two.

    reader = csv.reader(
        watched(), delimiter=dialect.delimiter, skipinitialspace=dialect.is_spaced, strict=True
    )
    while True:
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error:
            if len(pending) > 1:
                place = Place(Unit.ROW, number)
                raise Unreadable("open_quote", _OPEN_QUOTE, place, value=pending[0]) from None
            cells = _loosely(pending[0], dialect.delimiter)
        if dialect.delimiter == "|" and pending[0].startswith("|") and "\\|" in pending[0]:
            cells = [cell.strip().replace("\\|", "|") for cell in _BAR.split(pending[0])]
        if len(cells) > limits.IMPORT_COLUMNS and any(cells[limits.IMPORT_COLUMNS :]):
            raise too_wide(Place(Unit.ROW, number))
        is_rule = dialect.delimiter == "|" and all(map(_RULE.fullmatch, cells))
        if not (is_rule or _DECLARED.match(pending[0])):
            yield number, cells[: limits.IMPORT_COLUMNS]
        pending.clear()
        number += 1


def _loosely(line: str, delimiter: str) -> list[str]:
    """For a line typed by hand, where a cell may begin with a quote: `"Dune" is her favourite`."""
    mark = re.escape(delimiter)
    cells = re.findall(
        rf'{mark}(?: *+"((?:[^"]|"")*+)" *+(?={mark}|$)|([^{mark}]*))',
        delimiter + line.rstrip("\r\n"),
    )
    return [quoted.replace('""', '"') or bare for quoted, bare in cells]
