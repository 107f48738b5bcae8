"""The folder in which the processes of one `web` command add up their metrics."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from memoryadmin.launcher.locks import FileLock

_VARIABLE = "PROMETHEUS_MULTIPROC_DIR"
_PREFIX = "memoryadmin-metrics-"


@contextmanager
def metrics_folder(*, workers: int) -> Iterator[None]:
    """A single process counts in memory. The files of one that dies stay, so no total falls."""
    os.environ.pop(_VARIABLE, None)  # It may be meant for another program.
    if workers == 1:
        yield
        return
    _remove_abandoned()
    with tempfile.TemporaryDirectory(prefix=_PREFIX) as name, FileLock(Path(name, "new")) as lock:
        lock.try_acquire()
        Path(name, "new").rename(Path(name, "lock"))  # Unlocked, it would look abandoned.
        os.environ[_VARIABLE] = name
        yield


def _remove_abandoned() -> None:
    """A command that was killed could not remove its own."""
    for folder in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        with suppress(OSError):
            if folder.lstat().st_uid == os.getuid() and (folder / "lock").exists():
                with FileLock(folder / "lock") as lock:
                    if lock.try_acquire():
                        shutil.rmtree(folder)
