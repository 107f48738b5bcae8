"""An upload as the files that it holds: itself, or what a ZIP or gzip packs."""

import gzip
import io
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path, PurePosixPath
from typing import IO, Any

from django.utils.translation import gettext_noop

from agents.core import limits
from agents.transfer.files import decoding
from agents.transfer.notes import Unreadable

HEAD_BYTES = 64 * 1024
_CLUTTER = {"__MACOSX", ".DS_Store", "Thumbs.db", ".git"}
_DAMAGE = (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError, NotImplementedError)


@dataclass
class Source:
    """One file. Each `open` reads it from its start."""

    name: str  # with its folders, if it is packed
    size: int | None  # None if only unpacking it would tell
    opener: Callable[[], IO[bytes]]
    encoding: str = ""  # as the options give it
    path: Path | None = None  # if it is the upload itself
    furthest: int = field(default=0, init=False)  # how many bytes were read, for showing progress

    @property
    def basename(self) -> str:
        return PurePosixPath(self.name).name.lower()

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.basename).suffix

    @cached_property
    def head(self) -> bytes:
        with self.open() as stream:
            return stream.read(HEAD_BYTES)

    def open(self) -> IO[bytes]:
        return io.BufferedReader(_Guarded(self), HEAD_BYTES)

    def text(self) -> IO[str]:
        """Without a byte-order mark, and with line ends as they are."""
        return decoding.as_text(self.open, self.encoding)


@dataclass(frozen=True)
class Bundle:
    sources: list[Source]
    whole: Source  # the upload itself, for a format that is a ZIP, such as XLSX

    @property
    def is_packed(self) -> bool:
        return self.sources != [self.whole]

    @property
    def share_read(self) -> float:
        sized = [source for source in self.sources if source.size]
        return sum(s.furthest for s in sized) / (sum(s.size or 0 for s in sized) or 1)


@contextmanager
def open_bundle(path: Path, name: str, encoding: str = "") -> Iterator[Bundle]:
    """Nothing is unpacked to the disk, so a name inside an archive is only ever a label."""
    whole = Source(name, path.stat().st_size, lambda: path.open("rb"), encoding, path)
    with ExitStack() as stack:
        if whole.head.startswith(b"PK\x03\x04"):
            try:
                sources = _members(stack.enter_context(zipfile.ZipFile(path)), encoding)
            except (*_DAMAGE, ValueError, OSError):
                raise _damaged() from None
        elif whole.head.startswith(b"\x1f\x8b"):
            opener: Any = partial(gzip.open, path)
            sources = [Source(name.removesuffix(".gz"), None, opener, encoding)]
        else:
            sources = [whole]
        yield Bundle(sources, whole)


def _members(archive: zipfile.ZipFile, encoding: str) -> list[Source]:
    members = [
        member
        for member in archive.infolist()
        if not member.is_dir() and not _CLUTTER.intersection(PurePosixPath(member.filename).parts)
    ]
    if len(members) > limits.IMPORT_FILES:
        message = gettext_noop("An archive may hold %(limit)s files at most.")
        raise Unreadable("too_many_files", message, params={"limit": f"{limits.IMPORT_FILES:,}"})
    if sum(member.file_size for member in members) > limits.IMPORT_UNPACKED_BYTES:
        raise _too_large()
    if any(member.flag_bits & 1 for member in members):
        raise Unreadable("encrypted", gettext_noop("The archive has a password. Unpack it first."))
    return [
        Source(member.filename, member.file_size, partial(archive.open, member), encoding)
        for member in sorted(members, key=lambda member: member.filename)
    ]


class _Guarded(io.RawIOBase):
    def __init__(self, source: Source) -> None:
        self._source, self._read = source, 0
        try:
            self._stream = source.opener()
        except _DAMAGE:
            raise _damaged() from None

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            block = self._stream.read(len(buffer))
        except _DAMAGE:
            raise _damaged() from None
        self._read += len(block)
        self._source.furthest = self._read
        if self._read > limits.IMPORT_UNPACKED_BYTES:
            raise _too_large()
        buffer[: len(block)] = block
        return len(block)

    def close(self) -> None:
        if hasattr(self, "_stream"):
            self._stream.close()
        super().close()


def _damaged() -> Unreadable:
    message = gettext_noop("The archive is damaged, cut short, or packed in an unknown way.")
    return Unreadable("damaged", message)


def _too_large() -> Unreadable:
    message = gettext_noop("Unpacked, a file may be %(limit)s bytes at most.")
    params = {"limit": f"{limits.IMPORT_UNPACKED_BYTES:,}"}
    return Unreadable("too_large_unpacked", message, params=params)
