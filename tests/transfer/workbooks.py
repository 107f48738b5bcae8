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


def with_shared_texts(content):
    """As Excel saves a sheet. openpyxl writes each text into its cell."""
    parts, texts = _parts(content), []

    def listed(found):
        texts.append(f"<si>{found[1]}</si>")
        return f't="s"><v>{len(texts) - 1}</v>'

    sheet, links = "xl/worksheets/sheet1.xml", "xl/_rels/workbook.xml.rels"
    parts[sheet] = re.sub('t="inlineStr"><is>(.*?)</is>', listed, parts[sheet])
    parts["xl/sharedStrings.xml"] = f"<sst>{''.join(texts)}</sst>"
    link = '<Relationship Id="s" Type="x/sharedStrings" Target="sharedStrings.xml"/>'
    parts[links] = parts[links].replace("</Relationships>", f"{link}</Relationships>")
    return _packed(parts)


def edited(content, part, pattern, replacement):
    parts = _parts(content)
    parts[part], count = re.subn(pattern, lambda _: replacement, parts[part])
    assert count, parts[part]
    return _packed(parts)


def _parts(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name).decode() for name in archive.namelist()}


def _packed(parts):
    return zipped({zipfile.ZipInfo(name): text for name, text in parts.items()})  # undated
