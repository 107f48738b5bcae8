"""Reads the values in an XLSX workbook, one row at a time. A formula gives its saved result.

The libraries for this either load a whole sheet or set no bound on what a small file can make
them hold, and they can't tell an empty cell from a formula that was never calculated.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import reduce
from itertools import islice

from django.utils.translation import gettext_noop

from agents.core import limits
from agents.transfer.files import packing
from agents.transfer.files.bundle import Source, seekable
from agents.transfer.files.excess import too_long, too_many_lines, too_wide
from agents.transfer.files.xmls import Element, elements, malformed
from agents.transfer.notes import Place, Unit, Unreadable

MAIN_PART = "xl/workbook.xml"
NO_RESULT = "#N/A"

Value = str | int | float | bool

_DAY_ZERO = {False: datetime(1899, 12, 30), True: datetime(1904, 1, 1)}  # noqa: DTZ001
_DATE_FORMATS = {str(id) for id in (*range(14, 18), 22, *range(27, 32), 36, 50, 51, 54, 57, 58)}
_TIME_FORMATS = {str(id) for id in (*range(18, 22), 45, 47)}
_LITERALS = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].|General', re.IGNORECASE)
_ESCAPED = re.compile(r"_x([0-9A-Fa-f]{4})_")
_MERGED = re.compile(rb'mergeCell ref="([A-Z]{1,3})([0-9]{1,7}):[A-Z]{1,3}([0-9]{1,7})"')
_MOST_ENTRIES = 200_000  # Excel allows 65,490 styles, in each of two lists.
_TEXT_COST = 16  # in characters, so that empty texts count too


@dataclass(frozen=True)
class Sheet:
    name: str
    is_hidden: bool
    part: Source


@contextmanager
def open_workbook(source: Source) -> Iterator["Workbook"]:
    with seekable(source) as file:
        packed = file.seek(0, 2)
        most = packing.most_unpacked(packed if source.path else 0)  # Two ratios would multiply.
        yield Workbook({member.name: Source(*member) for member in packing.in_zip(file, most)})


def from_serial(days: float, *, since_1904: bool = False) -> datetime:
    """A spreadsheet's date has no zone."""
    return _DAY_ZERO[since_1904] + timedelta(seconds=round(days * 86_400))


class Workbook:
    def __init__(self, parts: dict[str, Source]) -> None:
        if not {MAIN_PART, "xl/_rels/workbook.xml.rels"} <= parts.keys():
            raise malformed()
        by_id, by_type = {}, {}
        for link in _few(parts["xl/_rels/workbook.xml.rels"], "Relationship"):
            path = posixpath.normpath(posixpath.join("/xl", link.attributes.get("Target", "")))
            if part := parts.get(path.lstrip("/")):
                by_id[link.attributes.get("Id")] = part
                by_type[link.attributes.get("Type", "").rpartition("/")[2]] = part
        self.sheets: list[Sheet] = []
        self._since_1904 = self._is_uncalculated = False
        for name, _, given, _ in _few(parts[MAIN_PART], "sheet", "workbookPr", "calcPr"):
            if name == "workbookPr":
                self._since_1904 |= given.get("date1904") in ("1", "true")
            elif name == "calcPr":
                self._is_uncalculated = given.get("fullCalcOnLoad") in ("1", "true")
            elif part := by_id.pop(given.get("id"), None):
                is_hidden = given.get("state", "visible") != "visible"
                self.sheets.append(Sheet(given.get("name", ""), is_hidden, part))
            else:
                raise malformed()
        if len({sheet.part.name for sheet in self.sheets}) < len(self.sheets):
            raise malformed()
        if len(self.sheets) > limits.IMPORT_SHEETS:
            raise _too_large()
        self._texts = _texts(by_type["sharedStrings"]) if "sharedStrings" in by_type else []
        self._looks = _looks(by_type["styles"]) if "styles" in by_type else {}

    def rows(self, sheet: Sheet) -> Iterator[tuple[int, list[Value]]]:
        """By number. A cell that is merged downwards gives its value to each of its rows."""
        merged = _merged(sheet.part)
        spreading: dict[int, tuple[int, Value]] = {}
        for number, cells in self._cells(sheet):
            for column, last in merged.get(number, ()):
                if column in cells:
                    spreading[column] = last, cells[column]
            if cells:
                cells |= {c: value for c, (last, value) in spreading.items() if number <= last}
                yield number, [cells.get(column, "") for column in range(max(cells) + 1)]

    def _cells(self, sheet: Sheet) -> Iterator[tuple[int, dict[int, Value]]]:
        cells: dict[int, Value] = {}
        number, column, chars = 0, -1, 0
        written: list[str] = []
        is_formula = False
        try:
            for name, parent, given, text in elements(sheet.part, {"row", "c", "v", "t", "f"}):
                if name == "row" and parent == "sheetData":
                    number = int(given.get("r", number + 1))
                    if not 0 < number <= limits.IMPORT_LINES:
                        raise too_many_lines()
                    yield number, cells
                    cells, column, chars = {}, -1, 0
                elif name == "c":
                    column = _column(given["r"]) if "r" in given else column + 1
                    value = self._value("".join(written), given, is_formula)
                    if value != "":
                        if column >= limits.IMPORT_COLUMNS:
                            raise too_wide(Place(Unit.ROW, number + 1))
                        cells[column] = value
                        chars += len(str(value))
                    written, is_formula = [], False
                elif name == "f":
                    is_formula = True
                elif parent in ("c", "is", "r"):
                    written.append(text)
                    chars += len(text) + 1
                if chars > limits.IMPORT_ROW_CHARS:
                    raise too_long(Place(Unit.ROW, number + 1), limits.IMPORT_ROW_CHARS)
        except (ValueError, IndexError):
            raise malformed() from None

    def _value(self, written: str, given: dict[str, str], is_formula: bool) -> Value:
        type = given.get("t", "n")
        if not written:
            return NO_RESULT if is_formula and type != "str" else ""
        if is_formula and self._is_uncalculated and (type, written) == ("n", "0"):
            return NO_RESULT  # What a library saves in place of a result.
        if type == "s":
            return self._texts[int(written)]
        if type == "b":
            return written in ("1", "true")
        if type != "n":
            return _unescaped(written)
        number = float(f"{float(written):.15g}")  # As many digits as the program shows.
        look = self._looks.get(given.get("s", "0"), "")
        if look in ("date", "time"):
            try:
                moment = from_serial(number, since_1904=self._since_1904)
            except (OverflowError, ValueError):
                return number
            shown = moment.time() if look == "time" else moment
            return shown.isoformat().removesuffix("T00:00:00")
        if written.isdecimal():
            return written.zfill(len(look)) if len(written) < len(look) else int(written)
        return int(number) if number.is_integer() else number


def _too_large() -> Unreadable:
    message = gettext_noop("The workbook holds too much to be read at once. Save it as CSV.")
    return Unreadable("workbook_too_large", message)


def _few(part: Source, *names: str) -> list[Element]:
    if part.size > limits.IMPORT_WORKBOOK_CHARS:
        raise _too_large()
    found = list(islice(elements(part, names), _MOST_ENTRIES + 1))
    if len(found) > _MOST_ENTRIES:
        raise _too_large()
    return found


def _texts(part: Source) -> list[str]:
    texts: list[str] = []
    runs: list[str] = []
    cost = 0
    for name, parent, _, text in elements(part, {"si", "t"}):
        cost += _TEXT_COST + len(text)
        if cost > limits.IMPORT_WORKBOOK_CHARS:
            raise _too_large()
        if name == "si":
            texts.append(_unescaped("".join(runs)))
            runs = []
        elif parent != "rPh":  # a hint at how to pronounce it
            runs.append(text)
    return texts


def _looks(part: Source) -> dict[str, str]:
    """Only a number's style shows that it is a "date", a "time", or padded as "00000" is."""
    looks = dict.fromkeys(_DATE_FORMATS, "date") | dict.fromkeys(_TIME_FORMATS, "time")
    formats = []
    for _, parent, given, _ in _few(part, "numFmt", "xf"):
        id = given.get("numFmtId", "")
        if parent == "cellXfs":
            formats.append(id)
        elif parent == "numFmts":
            looks[id] = _look(given.get("formatCode", "")[:255])
    return {str(style): looks[id] for style, id in enumerate(formats) if id in looks}


def _look(format: str) -> str:
    if set(format) == {"0"}:
        return format
    signs = set(_LITERALS.sub("", format).lower())
    return "date" if signs & {"d", "y"} else "time" if signs & {"h", "s"} else ""


def _merged(part: Source) -> dict[int, set[tuple[int, int]]]:
    """By first row, the column and the last row. They are listed only after all the rows."""
    merged, tail, count = defaultdict(set), b"", 0
    with part.open() as stream:
        while block := stream.read(1024 * 1024):
            for column, first, last in _MERGED.findall(tail + block):
                merged[int(first)].add((_column(column.decode()), int(last)))
                if (count := count + 1) > limits.IMPORT_WORKBOOK_CHARS // 256:
                    raise _too_large()
            tail = block[-64:]
    return merged


def _column(reference: str) -> int:
    letters = reference.rstrip("0123456789")
    if not re.fullmatch("[A-Z]{1,3}", letters):
        raise malformed()
    return reduce(lambda number, letter: number * 26 + ord(letter) - 64, letters, 0) - 1


def _unescaped(text: str) -> str:
    return _ESCAPED.sub(lambda found: chr(int(found[1], 16)), text)
