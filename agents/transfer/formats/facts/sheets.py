"""Tables in an XLSX workbook."""

from collections.abc import Sequence
from itertools import islice

from django.utils.translation import gettext_noop

from agents.core import limits
from agents.transfer.files.bundle import Source
from agents.transfer.files.workbooks import Sheet, Workbook, open_workbook
from agents.transfer.formats.facts import names, tables
from agents.transfer.formats.facts.rows import Layout, Rows
from agents.transfer.notes import Note
from agents.transfer.options import Options

_HIDDEN = gettext_noop("This sheet is hidden.")
_NO_TABLE = gettext_noop("This sheet has no column named as the one with the facts.")


def _holds(source: Source, is_alone: bool) -> bool:
    is_lock = source.basename.startswith("~$")  # which Excel keeps beside an open workbook
    return source.suffix in (".xlsx", ".xlsm") and source.head.startswith(b"PK") and not is_lock


def _rows(source: Source, options: Options) -> Rows:
    with open_workbook(source) as workbook:
        firsts = [(sheet, _first_rows(workbook, sheet)) for sheet in workbook.sheets]
        filled = [(sheet, _header(first)) for sheet, first in firsts if first]
        shown = [(sheet, header) for sheet, header in filled if not sheet.is_hidden]
        wanted = (
            [sheet for sheet, header in shown if not names.is_aside(header)]
            or [sheet for sheet, header in shown if header]
            or [sheet for sheet, _ in shown[:1]]  # It may still be a plain list.
        )
        for sheet, _ in filled:
            if sheet in wanted:
                yield from tables.rows_of(workbook.rows(sheet))
            else:
                message = _HIDDEN if sheet.is_hidden else _NO_TABLE
                yield Note("other_sheet", message, value=sheet.name)


LAYOUT = Layout(_holds, _rows)


def _header(first: list[tables.Line]) -> Sequence[object]:
    found = tables.header_in(first)
    return first[found[0]][1] if found else ()


def _first_rows(workbook: Workbook, sheet: Sheet) -> list[tables.Line]:
    return list(islice(workbook.rows(sheet), limits.IMPORT_HEADER_ROWS))
