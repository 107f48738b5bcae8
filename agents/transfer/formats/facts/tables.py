"""Finds the header in a table's rows, and tells the facts from the titles and totals."""

import csv
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from typing import Any

from django.utils.translation import gettext_noop

from agents.core import limits
from agents.transfer.files import formulas
from agents.transfer.formats.facts import names
from agents.transfer.formats.facts.rows import Cell, Row, Rows
from agents.transfer.notes import Level, Note, Place, Unit, Unreadable
from agents.transfer.vocabulary import Thing

Line = tuple[int, Sequence[Any]]  # a row's number and its cells

_NO_HEADER = gettext_noop(
    "No column is named as the one with the facts. Put a row of names on top, with “statement” "
    "over the facts and “subject” over whom they are about."
)
_ONE_COLUMN = gettext_noop("The table has no header, so each row was read as a statement.")
_ABOVE = gettext_noop("This row is above the table's header.")
_NOT_DATA = gettext_noop("This row is a total, a footer or the header again.")
_TOO_MANY_CELLS = gettext_noop(
    "This row has more cells than the header. Put text that holds the separator in quotes."
)
_TOTAL = re.compile(
    r"(grand total|(sub)?totals?|sum|итого|всего)( (rows|records|строк|записей))?[\s:\d.,]*",
    re.IGNORECASE,
)
_FOOTER = re.compile(
    r"\(\d+ \w+\)$|#\s|(exported|generated|printed|выгружено|сформировано?)\b", re.IGNORECASE
)


def header_in(lines: Sequence[Line]) -> tuple[int, int] | None:
    """Its index, and how many fields it names. A title or a fact may name one too."""
    scores = [
        (len(names.assigned(cells)), len(_filled(cells)), -index)
        for index, (_, cells) in enumerate(lines)
        if names.make_a_fact(cells) and _may_head(lines, index)
    ]
    return (-max(scores)[2], max(scores)[0]) if scores else None


def rows_of(lines: Iterator[Line], decimal_mark: str = "", *, may_shift: bool = False) -> Rows:
    """Cells `may_shift` in a text file, where a stray separator makes a row too long."""
    filled = (line for line in lines if _filled(line[1]))
    first = list(islice(filled, limits.IMPORT_HEADER_ROWS))
    if not header_in(first) and (delimiter := _delimiter_within(first)):
        first = [_split(line, delimiter) for line in first]
        filled, may_shift = (_split(line, delimiter) for line in filled), True
    if not (found := header_in(first)):
        yield from _headless(chain(first, filled))
        return
    for number, cells in first[: found[0]]:
        yield Note("not_a_fact", _ABOVE, Place(Unit.ROW, number), value=_joined(cells))
    header = first[found[0]][1]
    columns = _columns(header, may_shift)
    named = names.assigned(columns)
    for number, cells in chain(first[found[0] + 1 :], filled):
        if may_shift and len(cells) == 1 < len(header) and '"' in str(cells[0]):
            unquoted = _split((number, cells), ",")[1]
            cells = unquoted if len(unquoted) == len(header) else cells
        if cells != header and _heads_another(cells, named.values()):
            header, columns = cells, _columns(cells, may_shift)
            named = names.assigned(columns)
        place = Place(Unit.ROW, number)
        fields = dict(zip(columns, map(_cell, cells), strict=False))
        fields |= {name: "" for name in named.values() if name not in fields}
        if cells == header or _is_footer(cells, fields.get(named.get("statement", "")), header):
            yield Note("not_a_fact", _NOT_DATA, place, value=_joined(cells))
        elif _filled(cells[len(columns) :]):
            yield Note(
                "too_many_cells", _TOO_MANY_CELLS, place, value=_joined(cells), thing=Thing.MEMORIES
            )
        else:
            yield Row(place, fields, decimal_mark)


def _delimiter_within(lines: Sequence[Line]) -> str:
    """A spreadsheet that expects another separator puts each whole line into one cell."""
    for delimiter in ",;\t":
        found = header_in([_split(line, delimiter) for line in lines[:1]])
        if found and found[1] > 1:
            return delimiter
    return ""


def _split(line: Line, delimiter: str) -> Line:
    number, cells = line
    if len(filled := _filled(cells)) == 1:
        with suppress(csv.Error):
            split = next(csv.reader([str(filled[0])], delimiter=delimiter))
            return (
                line
                if len(split) > limits.IMPORT_COLUMNS or not _filled(split)
                else (number, split)
            )
    return line


def _heads_another(cells: Sequence[Any], known: Collection[str]) -> bool:
    """A table below the first may have the same columns in another order."""
    return sum(name in cells for name in known) > 1 and names.make_a_fact(cells)


def _may_head(lines: Sequence[Line], index: int) -> bool:
    """Under rows as wide as its own, one known word is more likely a value, such as `note`."""
    cells = lines[index][1]
    if index == 0 or len(names.assigned(cells)) > 1:
        return True
    is_widest = all(len(_filled(above)) < len(_filled(cells)) for _, above in lines[:index])
    return is_widest or (index <= 2 and len(_filled(cells)) == 1)


def _headless(lines: Iterator[Line]) -> Rows:
    for count, (number, cells) in enumerate(lines):
        place = Place(Unit.ROW, number)
        if len(filled := _filled(cells)) > 1:
            raise Unreadable("no_header", _NO_HEADER, place, value=_joined(cells))
        if not count:
            yield Note("no_header", _ONE_COLUMN, place, Level.NOTICE, value=_joined(cells))
        yield Row(place, {"statement": _cell(filled[0])})


def _columns(header: Sequence[Any], may_shift: bool) -> list[str]:
    """Each gets a name of its own, so that none hides another."""
    columns: dict[str, None] = {}
    unnamed = [] if may_shift else [""] * limits.IMPORT_COLUMNS
    for number, cell in enumerate([*header, *unnamed], 1):
        name = str(cell).strip() or f"column {number}"
        while name in columns:
            name = f"{name} {number}"
        columns[name] = None
    return list(columns)


def _is_footer(cells: Sequence[Any], statement: object, header: Sequence[Any]) -> bool:
    filled = _filled(cells)
    first = str(filled[0]).strip()
    if _TOTAL.fullmatch(first):  # A subject or a key may be called that too.
        return not isinstance(statement, str) or statement.strip() in ("", first)
    return len(filled) == 1 < len(header) and bool(_FOOTER.match(first))


def _cell(value: Any) -> Any:
    return Cell(formulas.unguarded(value)) if isinstance(value, str) else value


def _filled(cells: Sequence[Any]) -> list[Any]:
    return [cell for cell in cells if not isinstance(cell, str) or cell.strip()]


def _joined(cells: Sequence[Any]) -> str:
    return " | ".join(map(str, _filled(cells)))
