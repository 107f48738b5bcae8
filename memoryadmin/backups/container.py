"""The file itself: a zip whose last member, the manifest, has the checksums of the others."""

import hashlib
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from typing import IO, Any
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

import msgspec

from agents.core import limits
from agents.core.commands import printable
from memoryadmin.backups.manifest import FORMAT, VERSION, Label, Manifest, Part
from memoryadmin.launcher.errors import LaunchError

MANIFEST = "manifest.json"
_BLOCK = 1024 * 1024
_ZIP_SIGN = b"PK\x03\x04"
# A changed byte can look like encryption, an unknown method, a bad name or a negative offset.
_DAMAGE = (BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OSError)


class Writer:
    def __init__(self, archive: ZipFile) -> None:
        self._archive = archive

    def add(self, name: str, blocks: Iterable[bytes]) -> Part:
        digest, size = hashlib.sha256(), 0
        with self._archive.open(name, "w", force_zip64=True) as member:
            for block in blocks:
                digest.update(block)
                size += member.write(block)
        return Part(name, size, digest.hexdigest())

    def finish(self, manifest: Manifest) -> None:
        self.add(MANIFEST, [msgspec.json.format(msgspec.json.encode(manifest))])


@dataclass(frozen=True)
class Backup:
    archive: ZipFile
    manifest: Manifest

    def read(self, part: Part) -> Iterator[bytes]:
        """Raises, after the last block at the latest, if they are not what was written."""
        digest = hashlib.sha256()
        try:
            if self.archive.getinfo(part.name).file_size != part.size:
                raise _damaged(f"{part.name} has the wrong size")
            with self.archive.open(part.name) as member:
                while block := member.read(_BLOCK):
                    digest.update(block)
                    yield block
        except KeyError:
            raise _damaged(f"{part.name} is missing from it") from None
        except _DAMAGE:
            raise _damaged(f"{part.name} can't be read") from None
        if digest.hexdigest() != part.sha256:
            raise _damaged(f"{part.name} has the wrong checksum")

    def verify(self) -> None:
        for part in self.manifest.parts:
            for _block in self.read(part):
                pass

    @property
    def secret_key(self) -> str | None:
        return b"".join(self.read(self.manifest.key)).decode() if self.manifest.key else None


@contextmanager
def creating(out: IO[bytes]) -> Iterator[Writer]:
    forward: Any = _Forward(out)
    # Higher levels take several times as long, during which the snapshot holds vacuum back.
    with ZipFile(forward, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        yield Writer(archive)


@contextmanager
def opened(file: IO[bytes]) -> Iterator[Backup]:
    begins_as_zip = file.read(len(_ZIP_SIGN)) == _ZIP_SIGN
    try:
        archive = ZipFile(file)
    except _DAMAGE:
        raise _damaged("its end is cut off or changed") if begins_as_zip else _foreign() from None
    with archive:
        yield Backup(archive, _manifest_of(archive))


def too_new(label: Label) -> LaunchError:
    return LaunchError(
        f"The backup was made by memoryadmin {printable(label.release)}, whose data is newer than "
        f"this code ({version('memoryadmin')}) can read. Upgrade, and then restore it."
    )


def _manifest_of(archive: ZipFile) -> Manifest:
    names = archive.namelist()
    is_begun = any(name.startswith(("tables/", "files/")) for name in names)
    if MANIFEST not in names:
        raise _damaged("it has no manifest, so it was never finished") if is_begun else _foreign()
    if archive.getinfo(MANIFEST).file_size > limits.BACKUP_MANIFEST_BYTES:
        raise _damaged(f"its manifest is over {limits.BACKUP_MANIFEST_BYTES:,} bytes")
    try:
        text = archive.read(MANIFEST)
    except _DAMAGE:
        raise _damaged(f"{MANIFEST} can't be read") from None
    try:
        label = msgspec.json.decode(text, type=Label)
    except (ValueError, RecursionError):
        raise _foreign() from None
    if label.format != FORMAT:
        raise _foreign()
    if label.version > VERSION:
        raise too_new(label)
    try:
        return msgspec.json.decode(text, type=Manifest)
    except ValueError as error:
        raise _damaged(f"its manifest is not valid ({error})") from None


def _damaged(how: str) -> LaunchError:
    return LaunchError(f"The backup is damaged: {printable(how)}. Use another copy.")


def _foreign() -> LaunchError:
    return LaunchError(
        "This file is not a backup of memoryadmin. `backup` writes those. "
        "An export is read by `importdata`, and a dump of PostgreSQL by `pg_restore`."
    )


class _Forward:
    """Keeps zipfile from seeking, which goes wrong unnoticed in a file opened for appending."""

    def __init__(self, out: IO[bytes]) -> None:
        self.write, self.flush = out.write, out.flush
