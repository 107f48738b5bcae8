"""Reads an exported Markdown folder back, after a person has edited it."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import PurePosixPath
from typing import Any
from uuid import UUID

import msgspec
from django.conf import settings
from django.utils import translation
from django.utils.translation import gettext_lazy, gettext_noop

from agents.memory.claims import STEPS
from agents.memory.vocabulary import Kind
from agents.transfer.files.bundle import Bundle, Source
from agents.transfer.formats.base import Format, Found
from agents.transfer.markdown import entries, pages
from agents.transfer.markdown.correcting import Exported
from agents.transfer.markdown.entries import MARKER, Fields, Marker
from agents.transfer.markdown.text import meant, unescaped
from agents.transfer.notes import Level, Note, Place, Unit, Unreadable
from agents.transfer.options import Options

_EDITED = gettext_noop("This entry was edited, and corrects its memory.")
_STRUCK = gettext_noop("This entry is struck through, and its memory is taken out of use.")
_NEW = gettext_noop("This entry is new.")
_MISSING = gettext_noop(
    "An exported entry is no longer in the folder. Its memory stays: to take it out of use, "
    "strike the entry through."
)
_PROSE = gettext_noop("This text is not in a list. Begin a line with a dash to make it an entry.")
_COPIED = gettext_noop(
    "Two entries have the same comment at their end. Take it off the one that is new."
)
_DAMAGED = gettext_noop("The comment at the end of this entry is damaged, or there are two.")
_NOT_A_DETAIL = gettext_noop("A line under this entry does not begin with one of: %(names)s.")
_BAD_DETAIL = gettext_noop("The line “%(field)s” under this entry can't be understood.")
_NEW_AND_STRUCK = gettext_noop("This entry is new, and is struck through.")

_COMMENT = re.compile(r"(?<!\\)<!--[^<>]*-->")
_REMAINS_OF_MARKER = re.compile(r"(?<!\\)<!--\s*[0-9a-f.]{16}|[0-9a-f.]{13}\s*-->")
_STRUCK_THROUGH = re.compile(r"\s*~~(.*)~~\s*")
_ANSWERS = {"yes": True, "true": True, "да": True, "no": None, "false": None, "нет": None}


class _Manifest(msgspec.Struct):
    format: str = ""
    version: int = entries.VERSION
    workspace_id: UUID | None = None
    entries: int = 0


class _Unclear(Exception):
    def __init__(self, code: str, message: str, **params: str) -> None:
        self.code, self.message, self.params = code, message, params


@dataclass
class _Position:
    """What the headings so far say about a new entry."""

    subject: str | None = None
    is_shared: bool = False
    kind: Kind = Kind.SEMANTIC
    has_title: bool = False

    def follow(self, heading: pages.Heading) -> None:
        text = unescaped(_COMMENT.sub(" ", heading.text))
        if heading.level == 1 and not self.has_title:
            comments = _COMMENT.findall(heading.text)
            self.has_title, self.is_shared = True, entries.SHARED in comments
            if not (self.is_shared or entries.NO_SUBJECT in comments):
                self.subject = text or None
        else:
            self.kind = _kinds().get(text.casefold(), self.kind)


def _pick(bundle: Bundle) -> list[Source]:
    """The whole folder, or some of its pages that were sent without it."""
    texts = [source for source in bundle.sources if source.suffix == ".md"]
    for source in bundle.sources:
        if source.basename == entries.MANIFEST and _manifest(source).format == entries.FORMAT:
            root = PurePosixPath(source.name).parent
            return [source, *(t for t in texts if PurePosixPath(t.name).is_relative_to(root))]
    alone = [source for source in bundle.sources if not (bundle.is_packed or source.suffix)]
    return texts + alone if any(map(_has_marker, texts + alone)) else []


def _has_marker(source: Source) -> bool:
    return bool(MARKER.search(source.head.replace(b"\x00", b"").decode("latin-1")))


def _manifest(source: Source) -> _Manifest:
    try:
        return msgspec.convert(json.loads(source.head), _Manifest)
    except (ValueError, RecursionError, msgspec.ValidationError):
        return _Manifest()


def _read(sources: list[Source], options: Options) -> Found:
    listed = (_manifest(source) for source in sources if source.basename == entries.MANIFEST)
    manifest = next(listed, _Manifest())
    if manifest.version > entries.VERSION:
        message = gettext_noop("This folder is from a later version of memoryadmin.")
        raise Unreadable("newer_version", message)
    texts = [source for source in sources if not _is_about_the_folder(source)]
    # A first pass, since a copy of an entry may stand before the original.
    seen = Counter(id for source in texts for id in _marked_ids(source))
    for source in texts:
        yield from _page(source, seen, manifest, options)
    if (missing := manifest.entries - len(seen)) > 0:
        yield Note("entry_missing", _MISSING, level=Level.NOTICE, count=min(missing, 10**9))


def _is_about_the_folder(source: Source) -> bool:
    is_guide = source.basename == entries.GUIDE.lower() and not _has_marker(source)
    return is_guide or source.basename == entries.MANIFEST


def _marked_ids(source: Source) -> Iterator[UUID]:
    with source.text() as page:
        for block in pages.blocks(page):
            if isinstance(block, pages.Entry):
                yield from (UUID(found[1]) for found in MARKER.finditer(block.text))


def _page(source: Source, seen: Counter[UUID], manifest: _Manifest, options: Options) -> Found:
    position = _Position()
    with source.text() as page:
        for block in pages.blocks(page):
            if isinstance(block, pages.Heading):
                position.follow(block)
                continue
            place, where = Place(Unit.LINE, block.line), f"{source.name}: {block.text[:300]}"
            if isinstance(block, pages.Prose):
                if _COMMENT.sub("", block.text).strip() or MARKER.search(block.text):
                    yield Note("not_an_entry", _PROSE, place, value=where)
                continue
            try:
                item = _item(block, place, position, manifest)
                yield from _announced(item, source, seen, options)
            except _Unclear as unclear:
                yield Note(unclear.code, unclear.message, place, params=unclear.params, value=where)


def _announced(item: Exported, source: Source, seen: Counter[UUID], options: Options) -> Found:
    """With a note for each entry that would change something, which the preview then lists."""
    where = f"{source.name}: {item.fields['statement'][:300]}"
    if item.marker is None:
        if item.is_struck:
            raise _Unclear("struck", _NEW_AND_STRUCK)
        _check_dates(item, options)
        yield Note("entry_new", _NEW, item.place, Level.NOTICE, value=where)
        yield item.as_fact(options.timezone)
        return
    if item.is_struck or item.is_edited:
        if seen[item.marker.id] > 1:
            raise _Unclear("entry_copied", _COPIED)
        _check_dates(item, options)
        code, message = ("entry_struck", _STRUCK) if item.is_struck else ("entry_edited", _EDITED)
        yield Note(code, message, item.place, Level.NOTICE, value=where)
    yield item


def _check_dates(item: Exported, options: Options) -> None:
    for name in entries.DATES:
        if name in item.fields and item.time(name, options.timezone) is None:
            raise _Unclear("bad_detail", _BAD_DETAIL, field=name)


def _item(entry: pages.Entry, place: Place, position: _Position, manifest: _Manifest) -> Exported:
    found = MARKER.search(entry.text)
    rest = MARKER.sub(" ", entry.text, count=1)
    if _REMAINS_OF_MARKER.search(rest) or any(MARKER.search(text) for _, text in entry.details):
        raise _Unclear("marker_damaged", _DAMAGED)
    written = _COMMENT.sub(" ", rest)
    struck = _STRUCK_THROUGH.fullmatch(written)
    return Exported(
        place=place,
        subject=position.subject,
        is_shared=position.is_shared,
        kind=position.kind,
        origin=manifest.workspace_id,
        marker=Marker(UUID(found[1]), int(found[2]), found[3]) if found else None,
        fields={"statement": unescaped(struck[1] if struck else written), **_details(entry)},
        is_struck=bool(struck),
    )


def _details(entry: pages.Entry) -> Fields:
    lines = defaultdict(list)
    for name, written in entry.details:
        if not name:
            raise _Unclear("bad_detail", _NOT_A_DETAIL, names=", ".join(entries.DETAILS))
        if text := _COMMENT.sub(" ", written).strip(" \t"):
            lines[name].append(text)
    details = {}
    for name, texts in lines.items():
        try:
            details[name] = _detail(name, [meant(text) for text in texts])
        except (ValueError, KeyError):
            raise _Unclear("bad_detail", _BAD_DETAIL, field=name) from None
    return {name: value for name, value in details.items() if value is not None}


def _detail(name: str, values: list[Any]) -> Any:
    if name in STEPS:
        return values if len(values) > 1 else values[0]
    (value,) = values
    if name != "value" and not isinstance(value, str):
        raise ValueError(name)
    return _ANSWERS[value.casefold()] if name == "pinned" else value


@cache
def _kinds() -> dict[str, Kind]:
    kinds = {}
    for language, _name in settings.LANGUAGES:
        with translation.override(language):
            for kind, heading in entries.HEADINGS.items():
                kinds[translation.gettext(heading).casefold()] = kind
    return kinds


FORMAT = Format(entries.FORMAT, gettext_lazy("Markdown folder exported from here"), _pick, _read)
