"""Lists what a ZIP or a tar holds, and refuses one that would cost too much to unpack."""

import gzip
import itertools
import struct
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any, NamedTuple

from django.utils.translation import gettext_noop

from agents.core import limits
from agents.transfer.notes import Unreadable

_CLUTTER = {"__MACOSX", ".DS_Store", "Thumbs.db", ".git"}
_DAMAGE = (
    *(zipfile.BadZipFile, tarfile.TarError, zlib.error, struct.error),
    *(EOFError, OSError, ValueError, OverflowError, IndexError, RuntimeError),
)
_ZIP_ENTRY = b"PK\x01\x02"
_TAR_HEADER_BYTES = 16 * 1024


class Member(NamedTuple):
    name: str
    size: int
    opener: Callable[[], IO[bytes]]


def most_unpacked(packed_bytes: int) -> int:
    by_ratio = max(packed_bytes * limits.IMPORT_PACKING_RATIO, limits.IMPORT_ANY_RATIO_BYTES)
    return min(by_ratio, limits.IMPORT_UNPACKED_BYTES)


def in_zip(file: IO[bytes], most_bytes: int, *, one_of: int = 1) -> list[Member]:
    """Archives that are open together share the room for their lists of files."""
    capped: Any = _CappedReads(file, limits.IMPORT_DIRECTORY_BYTES // one_of, too_many)
    with unpacking():
        archive = zipfile.ZipFile(capped)
    capped.most = None
    entries = [entry for entry in archive.infolist() if not entry.filename.endswith("/")]
    if any(entry.flag_bits & 1 for entry in entries):
        raise Unreadable("encrypted", gettext_noop("The archive has a password. Unpack it first."))
    # `zipfile` unpacks a block of bzip2 or LZMA whole, however large it turns out.
    if {entry.compress_type for entry in entries} - {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}:
        raise damaged()
    members = [Member(e.filename, e.file_size, partial(archive.open, e)) for e in entries]
    return _admitted(members, most_bytes)


def in_tar(file: IO[bytes], most_bytes: int) -> list[Member]:
    """Links and devices hold nothing, and are passed over like folders."""
    capped: Any = _CappedReads(file, _TAR_HEADER_BYTES, damaged)
    with unpacking():
        archive = tarfile.TarFile(fileobj=capped, errors="replace")
        entries = list(itertools.islice(archive, limits.IMPORT_FILES + 1))
        # `tarfile` takes a damaged or missing header for the end, which is marked with zeros.
        file.seek(archive.offset)
        is_whole = file.read(tarfile.BLOCKSIZE) == bytes(tarfile.BLOCKSIZE)
    capped.most = None
    if len(entries) > limits.IMPORT_FILES:
        raise too_many()
    if not is_whole or any(entry.size < 0 for entry in entries):
        raise damaged()
    extract: Any = archive.extractfile
    files = (entry for entry in entries if entry.isfile())
    members = [Member(e.name.removeprefix("./"), e.size, partial(extract, e)) for e in files]
    return _admitted(members, most_bytes)


def gzip_size(path: Path, most_bytes: int) -> int:
    """The size that it states can't be trusted, and unpacking is far quicker than parsing."""
    size = 0
    with path.open("rb") as file, unpacking(), gzip.open(file) as stream:
        while block := stream.read(1024 * 1024):
            if (size := size + len(block)) > most_bytes:
                raise too_large()
    return size


@contextmanager
def unpacking() -> Iterator[None]:
    try:
        yield
    except _DAMAGE:
        raise damaged() from None


def damaged() -> Unreadable:
    message = gettext_noop("The archive is damaged, cut short, or packed in an unknown way.")
    return Unreadable("damaged", message)


def too_large() -> Unreadable:
    message = gettext_noop(
        "Unpacked, a file may be %(limit)s bytes at most, and %(ratio)s times its packed size."
    )
    most = f"{limits.IMPORT_UNPACKED_BYTES:,}"
    return Unreadable(
        "too_large_unpacked", message, params={"limit": most, "ratio": limits.IMPORT_PACKING_RATIO}
    )


def too_many() -> Unreadable:
    message = gettext_noop("An archive may hold %(limit)s files at most.")
    return Unreadable("too_many_files", message, params={"limit": f"{limits.IMPORT_FILES:,}"})


def _admitted(members: list[Member], most_bytes: int) -> list[Member]:
    """Neither library gives more of a file than its stated size, so that can be trusted."""
    wanted = [member for member in members if not _is_clutter(PurePosixPath(member.name))]
    if sum(member.size for member in wanted) > most_bytes:
        raise too_large()
    return sorted(wanted, key=lambda member: member.name)


def _is_clutter(path: PurePosixPath) -> bool:
    return path.name.startswith("._") or not _CLUTTER.isdisjoint(path.parts)


class _CappedReads:
    """Both libraries read and parse as much of an archive's index as the archive tells them to."""

    def __init__(self, file: IO[bytes], most: int, refusal: Callable[[], Unreadable]) -> None:
        self._file, self._refusal = file, refusal
        self.most: int | None = most

    def __getattr__(self, name: str) -> Any:
        return getattr(self._file, name)

    def read(self, size: int = -1) -> bytes:
        if self.most is None:
            return self._file.read(size)
        block = self._file.read(size if 0 <= size <= self.most else self.most + 1)
        if len(block) > self.most or block.count(_ZIP_ENTRY) > limits.IMPORT_FILES:
            raise self._refusal()
        return block
