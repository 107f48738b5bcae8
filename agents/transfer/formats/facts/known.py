"""The formats that hold facts, and which of an upload's files each one takes."""

from functools import partial

from django.utils.translation import gettext_lazy as _
from django.utils.translation import gettext_noop

from agents.transfer.files.bundle import Bundle, Source
from agents.transfer.files.lines import unfenced
from agents.transfer.files.workbooks import MAIN_PART
from agents.transfer.formats.base import Format, Found
from agents.transfer.formats.facts import delimited, documents, graphiti, lists, mem0, sheets
from agents.transfer.formats.facts.reading import read_facts
from agents.transfer.formats.facts.rows import Layout
from agents.transfer.notes import Unreadable
from agents.transfer.options import Options

_OLD_WORKBOOK = gettext_noop(
    "This is an old Office file, or one with a password. Save it as XLSX or CSV, with no password."
)
_OPEN_DOCUMENT = gettext_noop("This is an OpenDocument file. Save it as XLSX or CSV.")
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"

# The first that holds a file reads it.
_LAYOUTS = {
    "xlsx": (_("Facts in a workbook (XLSX)"), sheets.LAYOUT),
    "mem0": (_("Mem0 memories"), mem0.LAYOUT),
    "graphiti": (_("Graphiti or Zep edges"), graphiti.LAYOUT),
    "json": (_("Facts as JSON or JSON Lines"), documents.JSON),
    "yaml": (_("Facts as YAML"), documents.YAML),
    "csv": (_("Facts in a table (CSV)"), delimited.LAYOUT),
    "list": (_("A list of facts"), lists.LAYOUT),
}


def fact_formats() -> list[Format]:
    several = Format("facts", _("Facts in files of several kinds"), _pick_several, _read_several)
    return [
        several,
        *(
            Format(name, label, partial(_pick, layout), partial(_read, layout))
            for name, (label, layout) in _LAYOUTS.items()
        ),
    ]


def _pick(layout: Layout, bundle: Bundle) -> list[Source]:
    if any(source.name == MAIN_PART for source in bundle.sources):
        return [bundle.whole] if layout is sheets.LAYOUT else []
    if {"mimetype", "content.xml"} <= {source.name for source in bundle.sources}:
        raise Unreadable("old_workbook", _OPEN_DOCUMENT)
    if bundle.whole.head.startswith(_COMPOUND_FILE):
        raise Unreadable("old_workbook", _OLD_WORKBOOK)
    is_alone = len(bundle.sources) == 1
    return [source for source in bundle.sources if layout.holds(unfenced(source)[0], is_alone)]


def _read(layout: Layout, sources: list[Source], options: Options) -> Found:
    return read_facts([(source, layout) for source in sources], options)


def _pick_several(bundle: Bundle) -> list[Source]:
    """Beside other files, plain text is more likely a README than a list."""
    if len(bundle.sources) < 2 or _pick(sheets.LAYOUT, bundle) == [bundle.whole]:
        return []
    found = [(source, _layout_of(source)) for source in bundle.sources]
    found = [(source, layout) for source, layout in found if layout is not lists.LAYOUT]
    return [source for source, _ in found] if len({layout for _, layout in found}) > 1 else []


def _read_several(sources: list[Source], options: Options) -> Found:
    return read_facts([(source, _layout_of(source)) for source in sources], options)


def _layout_of(source: Source) -> Layout:
    inner = unfenced(source)[0]
    held = (layout for _, layout in _LAYOUTS.values() if layout.holds(inner, False))
    return next(held, lists.LAYOUT)
