"""Bodies that are files. They are streamed, and every retry starts them afresh."""

import asyncio
import hashlib
import io
import os
import re
import shutil
from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO
from uuid import uuid4

from memoryadmin_client.errors import IntegrityError, UnexpectedResponseError
from memoryadmin_client.inputs import File

BLOCK_BYTES = 1024 * 1024


@dataclass(frozen=True)
class Content:
    """The bytes that were measured and hashed. What is appended to the file later stays out."""

    file: IO[bytes]
    start: int
    size: int
    sha256: str

    def __iter__(self) -> Iterator[bytes]:
        self.file.seek(self.start)
        left = self.size
        while left:
            if not (block := self.file.read(min(left, BLOCK_BYTES))):
                raise IntegrityError("The file became shorter while it was sent.")
            left -= len(block)
            yield block


@dataclass(frozen=True)
class AsyncContent:
    content: Content

    async def __aiter__(self) -> AsyncIterator[bytes]:
        blocks = iter(self.content)
        while block := await asyncio.to_thread(next, blocks, b""):
            yield block


@dataclass(frozen=True)
class Upload:
    source: File | bytes
    media_type: str

    @contextmanager
    def opened(self) -> Iterator[Content]:
        source = self.source
        if isinstance(source, bytes | bytearray):
            yield _measured(io.BytesIO(source))
        elif isinstance(source, str | os.PathLike):
            with Path(source).open("rb") as file, Upload(file, self.media_type).opened() as content:
                yield content
        elif not isinstance(source.read(0), bytes):
            raise TypeError('Open the file in binary mode, with "rb".')
        elif hasattr(source, "seekable") and source.seekable():
            yield _measured(source)
        else:  # A pipe can be read once, and the server needs the length first.
            with TemporaryFile() as copy:
                shutil.copyfileobj(source, copy)
                copy.seek(0)
                yield _measured(copy)


@dataclass(frozen=True)
class Download:
    """The target gets nothing until the whole body has come, and has the hash in its ETag."""

    target: File

    @contextmanager
    def receiving(self, headers: Mapping[str, str]) -> Iterator[Callable[[bytes], None]]:
        if not (promised := re.search("[0-9a-f]{64}", headers.get("ETag", ""))):
            raise UnexpectedResponseError("The download has no hash. Check the client's URL.")
        digest = hashlib.sha256()
        with self._draft() as file:

            def write(block: bytes) -> None:
                digest.update(block)
                file.write(block)

            yield write
            if digest.hexdigest() != promised[0]:
                raise IntegrityError("The download differs from what was stored, and was dropped.")

    @contextmanager
    def _draft(self) -> Iterator[IO[bytes]]:
        if not isinstance(self.target, str | os.PathLike):
            with TemporaryFile() as copy:
                yield copy
                copy.seek(0)
                shutil.copyfileobj(copy, self.target)
            return
        path = Path(self.target).resolve()
        if path.exists() and not path.is_file():  # A device must not be replaced by a file.
            raise ValueError(
                "The target is not a regular file. Pass a file's path, or an open file."
            )
        draft = path.with_name(f".{uuid4().hex}.part")
        try:
            with draft.open("xb") as file:
                yield file
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


def name_of(source: File | bytes) -> str | None:
    path = getattr(source, "name", source) if hasattr(source, "read") else source
    return Path(path).name if isinstance(path, str | os.PathLike) else None


def _measured(file: IO[bytes]) -> Content:
    start, size, digest = file.tell(), 0, hashlib.sha256()
    while block := file.read(BLOCK_BYTES):
        size += len(block)
        digest.update(block)
    return Content(file, start, size, digest.hexdigest())
