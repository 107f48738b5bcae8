"""Workbooks for tests, written by another library than the one that reads them."""

import io
import re
import zipfile

from tests.transfer.importing import zipped


def workbook(sheets, *, merged="", hidden="", since_1904=False):
    import openpyxl
    from openpyxl.utils.datetime import MAC_EPOCH

    book = openpyxl.Workbook()
    book.remove(book.active)
    if since_1904:
        book.epoch = MAC_EPOCH
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
        if name == hidden:
            sheet.sheet_state = "hidden"
    if merged:
        book.worksheets[0].merge_cells(merged)
    book.save(saved := io.BytesIO())
    return edited(
        saved.getvalue(), "docProps/core.xml", r"\d{4}-[\d\-T:]+Z", "2026-01-01T00:00:00Z"
    )


def edited(content, part, pattern, replacement):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    parts[part], count = re.subn(pattern, lambda _: replacement, parts[part])
    assert count, parts[part]
    return zipped({zipfile.ZipInfo(name): text for name, text in parts.items()})
