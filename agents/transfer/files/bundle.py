"""An upload as the files that it holds: itself, or what a ZIP, tar or gzip packs."""

import gzip
import io
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path, PurePosixPath
from typing import IO, Any

from django.utils.translation import gettext_noop

from agents.core import limits
from agents.transfer.files import decoding, packing
from agents.transfer.notes import Unreadable

HEAD_BYTES = 64 * 1024
_ZIP = (b"PK\x03\x04", b"PK\x05\x06")
_TOO_MANY_ZIPS = gettext_noop("An archive may hold %(limit)s ZIP files at most.")


@dataclass
class Source:
    """One file. Each `open` reads it from its start."""

    name: str  # with its folders, if it is packed
    size: int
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

    @cached_property
    def start(self) -> str:
        """The beginning as text, for telling formats apart. Empty if it is not text."""
        try:
            with self.text() as text:
                return text.read(HEAD_BYTES)
        except UnicodeError:
            return ""

    def open(self) -> IO[bytes]:
        return io.BufferedReader(_SourceReader(self), HEAD_BYTES)

    def text(self) -> IO[str]:
        """Without a byte-order mark, and with line ends as they are."""
        return decoding.as_text(self.open, self.encoding)


@dataclass(frozen=True)
class Bundle:
    sources: list[Source]
    whole: Source  # the upload itself, for a format that is a ZIP, such as XLSX
    _held: ExitStack = field(default_factory=ExitStack)

    @property
    def inner_zips(self) -> list[Source]:
        return [each for each in self.sources if each.suffix == ".zip" and self.is_packed]

    def open_inner_zips(self) -> None:
        """Puts their files in their place. All count towards the upload's own limits."""
        zips = self.inner_zips
        if len(zips) > limits.IMPORT_INNER_ZIPS:
            raise Unreadable(
                "too_many_files", _TOO_MANY_ZIPS, params={"limit": limits.IMPORT_INNER_ZIPS}
            )
        most = packing.most_unpacked(self.whole.size)
        for inner in (each for each in zips if each.head.startswith(_ZIP)):
            self.sources.remove(inner)
            room = most - sum(source.size for source in self.sources)
            file = self._held.enter_context(seekable(inner))
            for name, size, opener in packing.in_zip(file, room, one_of=len(zips)):
                self.sources.append(Source(f"{inner.name}/{name}", size, opener, inner.encoding))
            if len(self.sources) > limits.IMPORT_FILES:
                raise packing.too_many()

    @property
    def is_packed(self) -> bool:
        return self.sources != [self.whole]

    @property
    def share_read(self) -> float:
        return sum(s.furthest for s in self.sources) / (sum(s.size for s in self.sources) or 1)


@contextmanager
def open_bundle(path: Path, name: str, encoding: str = "") -> Iterator[Bundle]:
    """Nothing is unpacked under its own name, so a name in an archive is only ever a label."""
    size = path.stat().st_size
    whole = single = Source(name, size, lambda: path.open("rb"), encoding, path)
    most = packing.most_unpacked(size)
    if whole.head.startswith(b"\x1f\x8b"):
        opener: Any = partial(gzip.open, path)
        single = Source(name.removesuffix(".gz"), packing.gzip_size(path, most), opener, encoding)
    with ExitStack() as stack:
        if whole.head.startswith(_ZIP):
            members = packing.in_zip(stack.enter_context(path.open("rb")), most)
        elif single.head[257:265] in (b"ustar\x0000", b"ustar  \x00"):
            members = packing.in_tar(stack.enter_context(seekable(single)), most)
        else:
            yield Bundle([single], whole)
            return
        yield Bundle([Source(*member, encoding) for member in members], whole, stack)


@contextmanager
def seekable(source: Source) -> Iterator[IO[bytes]]:
    """A packed file can only be read from its start, so it is copied to one that has no name."""
    with source.path.open("rb") if source.path else tempfile.TemporaryFile() as file:
        if not source.path:
            with source.open() as stream:
                shutil.copyfileobj(stream, file)
            file.seek(0)
        yield file


class _SourceReader(io.RawIOBase):
    def __init__(self, source: Source) -> None:
        self._source, self._read = source, 0
        with self._as_damage():
            self._stream = source.opener()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        with self._as_damage():
            block = self._stream.read(len(buffer))
        self._read += len(block)
        self._source.furthest = self._read
        buffer[: len(block)] = block
        return len(block)

    def close(self) -> None:
        if hasattr(self, "_stream"):
            self._stream.close()
        super().close()

    def _as_damage(self) -> AbstractContextManager[None]:
        """An error in a packed file is damage. One in the upload is the disk's, and is retried."""
        return nullcontext() if self._source.path else packing.unpacking()
