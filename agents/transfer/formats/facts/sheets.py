"""Tables in an XLSX workbook."""

from itertools import islice

from django.utils.translation import gettext_noop

from agents.core import limits
from agents.transfer.files.bundle import Source
from agents.transfer.files.workbooks import Sheet, Workbook, open_workbook
from agents.transfer.formats.facts import tables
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
        filled = [(sheet, bool(tables.header_in(first))) for sheet, first in firsts if first]
        shown = [(sheet, has_header) for sheet, has_header in filled if not sheet.is_hidden]
        # Without any header, the first sheet may still be a plain list.
        wanted = [sheet for sheet, has_header in shown if has_header] or [s for s, _ in shown[:1]]
        for sheet, _ in filled:
            if sheet in wanted:
                yield from tables.rows_of(workbook.rows(sheet))
            else:
                message = _HIDDEN if sheet.is_hidden else _NO_TABLE
                yield Note("other_sheet", message, value=sheet.name)


LAYOUT = Layout(_holds, _rows)


def _first_rows(workbook: Workbook, sheet: Sheet) -> list[tables.Line]:
    return list(islice(workbook.rows(sheet), limits.IMPORT_HEADER_ROWS))
