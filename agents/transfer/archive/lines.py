"""Opening an archive: its manifest, its checksums, and the lines of its files as rows."""

import hashlib
import re
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from typing import Any, Generic, TypeVar

import msgspec
from django.utils.translation import gettext_noop

from agents.core import limits
from agents.transfer.archive import manifest
from agents.transfer.archive.manifest import Manifest, Part
from agents.transfer.files.bundle import Bundle, Source
from agents.transfer.notes import Place, Unit, Unreadable

R = TypeVar("R", bound=msgspec.Struct)

_OURS = re.compile(rf'"format"\s*:\s*"{manifest.FORMAT}"'.encode())
_DEPTH = limits.STATE_DEPTH + 8  # A message may come from a state, and a row adds a few levels.
# Every time zone can show the times between these.
_EARLIEST, _LATEST = datetime(1, 1, 3, tzinfo=UTC), datetime(9999, 12, 29, tzinfo=UTC)

_NO_MANIFEST = gettext_noop("The archive's memoryadmin.json is missing or damaged.")
_NEWER = gettext_noop(
    "A newer memoryadmin wrote this archive, in version %(version)s of the format. "
    "Upgrade this one to import it."
)
_MISSING = gettext_noop("A file of the archive is missing.")
_ALTERED = gettext_noop("A file of the archive was changed: its checksum does not match.")
_MALFORMED = gettext_noop("%(file)s: a field is missing, or has a value that it can't have.")
_TOO_LARGE = gettext_noop("%(file)s: one thing with its history may be %(limit)s bytes at most.")


class Broken(Exception):
    """The current line breaks a rule. `Lines.checking` adds where it stands."""

    def __init__(self, message: str = _MALFORMED, value: str = "") -> None:
        super().__init__(message)
        self.message, self.value = message, value


def pick(bundle: Bundle) -> list[Source]:
    """Also when it was unpacked and packed again, inside a folder."""
    for source in bundle.sources:
        if source.basename == manifest.NAME and _OURS.search(source.head):
            folder = source.name[: -len(manifest.NAME)]
            prefixes = (f"{folder}artifacts/", *(folder + part for part in Part))
            return [source, *(s for s in bundle.sources if s.name.startswith(prefixes))]
    return []


class Opened:
    """An archive whose files are those that its manifest lists."""

    def __init__(self, sources: list[Source]) -> None:
        self.manifest = _read_manifest(sources[0])
        self.folder = sources[0].name[: -len(manifest.NAME)]
        self._sources = {source.name.removeprefix(self.folder): source for source in sources}
        for part in Part:
            listed = self.manifest.files.get(part)
            self.verify(part, listed.sha256 if listed else "")

    def verify(self, name: str, sha256: str, size: int | None = None) -> None:
        if (source := self._sources.get(name)) is None:
            raise Unreadable("file_not_in_archive", _MISSING, value=name)
        digest = hashlib.sha256()
        with source.open() as stream:
            while block := stream.read(1024 * 1024):
                digest.update(block)
        if digest.hexdigest() != sha256 or size not in (None, source.size):
            raise Unreadable("checksum_differs", _ALTERED, value=name)

    def lines(self, part: Part, type: type[R]) -> "Lines[R]":
        return Lines(part, self._sources[part], type)


class Lines(Generic[R]):
    """A file's rows, with a look at the one that comes next."""

    def __init__(self, part: Part, source: Source, type: type[R]) -> None:
        self.part, self.number, self.bytes_read = part, 0, 0
        self._decoder = msgspec.json.Decoder(type)
        self._lines = _lines_of(source)
        self._next, self._next_bytes = self._read()

    @property
    def place(self) -> Place:
        """Of the row that was taken last."""
        return Place(Unit.LINE, self.number)

    def peek(self) -> R | None:
        return self._next

    def checking(
        self, check: Callable[[R], None], only: Callable[[R], bool] = lambda _row: True
    ) -> Iterator[R]:
        """The next rows, for as long as `only` holds."""
        while (row := self._next) is not None and only(row):
            self.number += 1
            self.bytes_read += self._next_bytes
            try:
                check(row)
            except Broken as broken:
                raise self.refusal(broken) from None
            self._next, self._next_bytes = self._read()
            yield row

    def refusal(self, why: Broken, number: int = 0) -> Unreadable:
        place, params = Place(Unit.LINE, number or self.number), {"file": self.part.value}
        return Unreadable("invalid_archive", why.message, place, params=params, value=why.value)

    def check_size(self, size: int) -> None:
        if size > limits.IMPORT_HISTORY_BYTES:
            params = {"file": self.part.value, "limit": f"{limits.IMPORT_HISTORY_BYTES:,}"}
            raise Unreadable("item_too_large", _TOO_LARGE, self.place, params=params)

    def _read(self) -> tuple[R | None, int]:
        if not (line := next(self._lines, b"")):
            return None, 0
        self.check_size(len(line))
        try:
            row = self._decoder.decode(line)
            _check_storable(row, _DEPTH)
        except (ValueError, RecursionError, OverflowError, msgspec.DecodeError) as error:
            raise self.refusal(Broken(value=str(error)), self.number + 1) from None
        return row, len(line)


def _lines_of(source: Source) -> Iterator[bytes]:
    with source.open() as stream:
        while line := stream.readline(limits.IMPORT_HISTORY_BYTES + 1):
            yield line


def _read_manifest(source: Source) -> Manifest:
    try:
        listing = msgspec.json.decode(source.head, type=dict[str, Any])
        version = msgspec.convert(listing.get("version"), int)
        if listing.get("format") == manifest.FORMAT and 0 < version < 2**31:
            if version > manifest.VERSION:
                raise Unreadable("newer_version", _NEWER, params={"version": version})
            return msgspec.convert(listing, Manifest)
    except (ValueError, RecursionError, msgspec.DecodeError):
        pass
    raise Unreadable("invalid_archive", _NO_MANIFEST)


def _check_storable(value: object, room: int) -> None:
    """The decoder has refused half surrogate pairs and numbers that are not finite."""
    if isinstance(value, str):
        if "\0" in value:
            raise ValueError("NUL")
    elif isinstance(value, datetime):
        if not _EARLIEST <= value <= _LATEST:
            raise ValueError(value.isoformat())
    elif isinstance(value, msgspec.Struct | list | dict):
        if not room:
            raise ValueError(f"> {_DEPTH} […]")
        if isinstance(value, msgspec.Struct):
            value = list(msgspec.structs.astuple(value))
        for inner in [*value, *value.values()] if isinstance(value, dict) else value:
            _check_storable(inner, room - 1)
