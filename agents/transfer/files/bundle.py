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

from agents.transfer.files import decoding, packing

HEAD_BYTES = 64 * 1024


@dataclass
class Source:
    """One file. Each `open` reads it from its start."""

    name: str  # with its folders, if it is packed
    size: int | None  # None if only unpacking it would tell
    opener: Callable[[], IO[bytes]]
    encoding: str = ""  # as the options give it
    path: Path | None = None  # if it is the upload itself
    most_bytes: int | None = None  # for one of unknown size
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
    """Nothing is unpacked under its own name, so a name in an archive is only ever a label."""
    size = path.stat().st_size
    whole = single = Source(name, size, lambda: path.open("rb"), encoding, path)
    most = packing.most_unpacked(size)
    if whole.head.startswith(b"\x1f\x8b"):
        opener: Any = partial(gzip.open, path)
        single = Source(name.removesuffix(".gz"), None, opener, encoding, most_bytes=most)
    with ExitStack() as stack:
        if whole.head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
            members = packing.in_zip(stack.enter_context(path.open("rb")), most)
        elif single.head[257:265] in (b"ustar\x0000", b"ustar  \x00"):
            members = packing.in_tar(stack.enter_context(seekable(single)), most)
        else:
            yield Bundle([single], whole)
            return
        yield Bundle([Source(*member, encoding) for member in members], whole)


@contextmanager
def seekable(source: Source) -> Iterator[IO[bytes]]:
    """A packed file can only be read from its start, so it is copied to one that has no name."""
    with source.path.open("rb") if source.path else tempfile.TemporaryFile() as file:
        if not source.path:
            with source.open() as stream:
                shutil.copyfileobj(stream, file)
            file.seek(0)
        yield file


class _Guarded(io.RawIOBase):
    def __init__(self, source: Source) -> None:
        self._source, self._read = source, 0
        with self._blame():
            self._stream = source.opener()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        with self._blame():
            block = self._stream.read(len(buffer))
        self._read += len(block)
        self._source.furthest = self._read
        if (most := self._source.most_bytes) and self._read > most:
            raise packing.too_large()
        buffer[: len(block)] = block
        return len(block)

    def close(self) -> None:
        if hasattr(self, "_stream"):
            self._stream.close()
        super().close()

    def _blame(self) -> AbstractContextManager[None]:
        """Failing to read the upload itself is the disk's fault, and worth another try."""
        return nullcontext() if self._source.path else packing.unpacking()
