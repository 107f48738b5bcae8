"""Makes one file of whatever the command is pointed at."""

import os
import re
import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from agents.core import limits
from agents.core.errors import Invalid, TooLarge
from agents.transfer.formats.langgraph import live


def check(place: str) -> None:
    if not live.is_database_url(place):
        _existing(place)


@contextmanager
def as_file(place: str) -> Iterator[tuple[Path, str]]:
    """A path to read, and the name to show."""
    if live.is_database_url(place):
        with _scratch() as file:
            with file.open("wb") as out:
                live.dump_database(place, out)
            yield file, "PostgreSQL"
        return
    path = _existing(place)
    name = path.resolve().name
    if path.is_file() and not live.has_log(path):
        yield path, name
        return
    with _scratch() as file:
        if path.is_dir():
            _zip(path, file)
        elif path.is_file():
            live.snapshot_sqlite(path, file)
        else:  # a pipe
            with path.open("rb") as source, file.open("wb") as copy:
                shutil.copyfileobj(source, copy)
        yield file, name


def _existing(place: str) -> Path:
    """The place may hold a password, so no message repeats it."""
    if re.match(r"[\w+:]+://", place):
        raise Invalid("A database's address begins with postgresql://.")
    path = Path(place).expanduser()
    if not os.access(path, os.F_OK):
        raise Invalid("There is no such file or folder.")
    return path


@contextmanager
def _scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="memoryadmin-") as folder:
        yield Path(folder, "upload")


def _zip(folder: Path, file: Path) -> None:
    """The same files give the same bytes, so a second import is known for a repeat."""
    with zipfile.ZipFile(file, "w") as archive:
        for count, path in enumerate(_files_in(folder), 1):
            if count > limits.IMPORT_FILES or file.stat().st_size > limits.IMPORT_BYTES:
                raise TooLarge(
                    f"A folder may hold {limits.IMPORT_FILES:,} files and "
                    f"{limits.IMPORT_BYTES:,} bytes at most."
                )
            name = str(path.relative_to(folder)).encode(errors="replace").decode()
            member = zipfile.ZipInfo(name)
            with path.open("rb") as source, archive.open(member, "w", force_zip64=True) as copy:
                shutil.copyfileobj(source, copy)


def _files_in(folder: Path) -> Iterator[Path]:
    """A link could lead out of the folder, to something that was never meant to be imported."""
    for path in sorted(folder.iterdir()):
        if path.is_symlink() or path.name == ".git":
            continue
        if path.is_dir():
            yield from _files_in(path)
        elif path.is_file():
            yield path
