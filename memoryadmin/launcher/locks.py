"""File locks. The kernel releases one with its last holder, so a crash leaves nothing stale."""

import fcntl
import os
import time
from pathlib import Path
from typing import Self

from memoryadmin.launcher.console import say


class FileLock:
    """Open while inside `with`. A child that inherits `descriptor` shares the lock."""

    def __init__(self, path: Path) -> None:
        self.descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        os.close(self.descriptor)

    def try_acquire(self) -> bool:
        return try_lock(self.descriptor, fcntl.LOCK_EX)

    def acquire(self, *, notice: str) -> None:
        if not self.try_acquire():
            say(notice)
        while not self.try_acquire():
            time.sleep(0.1)


def try_lock(descriptor: int, mode: int) -> bool:
    try:
        fcntl.flock(descriptor, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
