"""The storage in a folder."""

import os
from pathlib import Path
from typing import IO, Any

from django.core.files.storage import FileSystemStorage


class Disk(FileSystemStorage):
    troubles = (OSError,)

    def __init__(self, location: str) -> None:
        super().__init__(location, file_permissions_mode=0o600, directory_permissions_mode=0o700)

    def save(self, name: str | None, content: IO[Any], max_length: int | None = None) -> str:
        """Flushed, or a power cut could keep the row and lose the file."""
        name = super().save(name, content, max_length)
        file = Path(self.path(name))
        for path in (file, file.parent, file.parent.parent):
            descriptor = os.open(path, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)
        return name

    def open_range(self, name: str, start: int, stop: int) -> tuple[IO[bytes], int]:
        size = self.size(name)
        file = self.open(name)
        file.seek(start)
        return file, size
