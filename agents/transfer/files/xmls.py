"""Reads XML as a stream of elements that have ended, and builds no tree."""

from collections.abc import Collection, Iterator
from typing import NamedTuple, NoReturn
from xml.parsers import expat

from django.utils.translation import gettext_noop

from agents.core import limits
from agents.transfer.files.bundle import Source
from agents.transfer.files.excess import too_deep, too_long
from agents.transfer.notes import Unreadable

_BLOCK = 64 * 1024


class Element(NamedTuple):
    """Names are without their prefixes."""

    name: str
    parent: str
    attributes: dict[str, str]
    text: str


def elements(source: Source, names: Collection[str]) -> Iterator[Element]:
    """Those with one of these names. A child comes before its parent."""
    collector = _Collector(names)
    parser = expat.ParserCreate(intern=None)
    parser.buffer_text = True
    parser.StartDoctypeDeclHandler = _refuse_doctype
    parser.StartElementHandler = collector.start
    parser.EndElementHandler = collector.end
    parser.CharacterDataHandler = collector.text.append
    idle = 0  # Bytes that gave nothing, which the parser or the collector may be holding.
    with source.open() as stream:
        while True:
            block = stream.read(_BLOCK)
            try:
                parser.Parse(block, not block)
            except (expat.ExpatError, LookupError, ValueError):  # The last two: its encoding.
                raise malformed() from None
            idle = 0 if collector.ended else idle + len(block)
            if idle > limits.IMPORT_ROW_CHARS:
                raise too_long(None, limits.IMPORT_ROW_CHARS)
            yield from collector.ended
            collector.ended.clear()
            if not block:
                return


def malformed() -> Unreadable:
    message = gettext_noop("The workbook is damaged. Open it and save it again, or save it as CSV.")
    return Unreadable("damaged", message)


def _refuse_doctype(*_: object) -> NoReturn:
    """Without one there are no entities, which could expand without end or name other files."""
    message = gettext_noop("The workbook declares XML entities, which no spreadsheet program does.")
    raise Unreadable("xml_entities", message)


class _Collector:
    def __init__(self, names: Collection[str]) -> None:
        self._names = names
        self._open: list[tuple[str, dict[str, str]]] = [("", {})]
        self.text: list[str] = []
        self.ended: list[Element] = []

    def start(self, name: str, attributes: dict[str, str]) -> None:
        if len(self._open) > limits.IMPORT_DEPTH:
            raise too_deep(None)
        self._open.append((name.rpartition(":")[2], attributes))
        self.text.clear()

    def end(self, _: str) -> None:
        name, attributes = self._open.pop()
        if name in self._names:
            plain = {key.rpartition(":")[2]: value for key, value in attributes.items()}
            self.ended.append(Element(name, self._open[-1][0], plain, "".join(self.text)))
        self.text.clear()
