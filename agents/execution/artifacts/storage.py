"""Files, on disk or in a bucket: artifacts, imports and exports. Not for use in a transaction."""

import io
import logging
import re
import tempfile
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import IO, Any, Protocol, cast
from uuid import UUID

from django.core.files import File
from django.core.files.storage import FileSystemStorage, storages
from django.utils.translation import gettext as _

from agents.core.errors import Conflict, Unavailable

logger = logging.getLogger(__name__)

BLOCK = 256 * 1024  # Stored line indexes count by it, so it can't change.
_COPY = "memoryadmin-"
_FOLDER = re.compile("[0-9a-f]{2}")


class Readable(Protocol):
    def read(self, size: int, /) -> bytes: ...


class Stored(Protocol):
    """The row that knows of a file."""

    @property
    def id(self) -> UUID: ...

    @property
    def size(self) -> int: ...


class Backend(Protocol):
    """One of Django's storages that can also read a part of a file."""

    troubles: tuple[type[Exception], ...]

    def save(self, name: str, content: IO[Any]) -> str: ...

    def delete(self, name: str) -> None: ...

    def listdir(self, path: str) -> tuple[list[str], list[str]]: ...

    def open_range(self, name: str, start: int, stop: int) -> tuple[IO[bytes], int]:
        """A stream that has at least those bytes, if the file does, and the file's whole size."""


class FileMissing(Conflict):
    code = "file_missing"

    def __init__(self) -> None:
        super().__init__(_("This artifact's file is missing from the storage."))


class FileChanged(Conflict):
    code = "file_changed"

    def __init__(self) -> None:
        super().__init__(_("This artifact's file was changed in the storage."))


def save(id: UUID, blocks: Iterator[bytes]) -> None:
    with _backend() as backend:
        backend.save(_name(id), File(io.BufferedReader(_Stream(blocks), BLOCK)))


def delete(id: UUID) -> None:
    """Also any part of an upload. A file that is not there is no error."""
    with _backend() as backend:
        backend.delete(_name(id))


def stored_ids() -> Iterator[UUID]:
    """Of every file that is there. Anything with another kind of name is somebody else's."""
    with _backend() as backend, suppress(FileNotFoundError):
        for folder in filter(_FOLDER.fullmatch, backend.listdir("")[0]):
            for name in backend.listdir(folder)[1]:
                with suppress(ValueError):
                    if _name(id := UUID(name)) == f"{folder}/{name}":
                        yield id


def read(stored: Stored, first: int = 0, count: int | None = None) -> Generator[bytes, None, None]:
    """The file's blocks, from the `first`. Each is whole, but for the file's last."""
    start = first * BLOCK
    stop = stored.size if count is None else min(stored.size, start + count * BLOCK)
    with _backend() as backend:
        try:
            stream, size = backend.open_range(_name(stored.id), start, stop)
        except FileNotFoundError:
            raise FileMissing from None
        with closing(stream):
            if size != stored.size:
                raise FileChanged
            try:
                yield from in_blocks(stream, stop - start)
            except EOFError:
                raise FileChanged from None


@contextmanager
def on_disk(stored: Stored) -> Iterator[Path]:
    """The file itself, which must not be changed, or a passing copy of one in a bucket."""
    if isinstance(disk := storages["default"], FileSystemStorage):
        path = Path(disk.path(_name(stored.id)))
        if not path.exists():
            raise FileMissing
        yield path
        return
    with tempfile.NamedTemporaryFile(prefix=f"{_COPY}{stored.id}-") as copy:
        copy.writelines(read(stored))
        copy.flush()
        yield Path(copy.name)


def delete_copies(id: UUID) -> None:
    """Those that `on_disk` left on this machine when its process was killed."""
    for copy in Path(tempfile.gettempdir()).glob(f"{_COPY}{id}-*"):
        copy.unlink(missing_ok=True)


def in_blocks(stream: Readable, size: int) -> Iterator[bytes]:
    """Raises `EOFError` if the stream has less than `size` bytes."""
    for start in range(0, size, BLOCK):
        block, wanted = b"", min(BLOCK, size - start)
        while len(block) < wanted:
            if not (more := stream.read(wanted - len(block))):
                raise EOFError
            block += more
        yield block


def _name(id: UUID) -> str:
    return f"{id.hex[-2:]}/{id}"  # An id begins with the time, and ends at random.


@contextmanager
def _backend() -> Iterator[Backend]:
    backend = cast(Backend, storages["default"])
    try:
        yield backend
    except backend.troubles as error:
        logger.error("The storage of artifacts failed: %s.", _cause(error))
        detail = _("The storage of artifacts can't be used. Try again in a moment.")
        raise Unavailable(detail, code="storage_unavailable") from error


def _cause(error: Exception) -> str:
    """Such as "No space left on device" or "AccessDenied"."""
    answer = getattr(error, "response", None) or {}
    code = answer.get("Error", {}).get("Code")
    return getattr(error, "strerror", None) or code or type(error).__name__


class _Stream(io.RawIOBase):
    def __init__(self, blocks: Iterator[bytes]) -> None:
        self._blocks, self._left = blocks, memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        left = self._left or memoryview(next(self._blocks, b""))
        size = min(len(buffer), len(left))
        buffer[:size], self._left = left[:size], left[size:]
        return size
