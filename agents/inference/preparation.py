"""The short-lived process that downloads and converts one model, so that its memory comes back.

It works in a scratch folder under a lock, and renames the result into place. It prints the reason
for a failure, and ends when the process that started it does.
"""

import errno
import fcntl
import importlib.util
import json
import os
import shutil
import signal
import sys
import threading
from contextlib import suppress
from pathlib import Path

import msgspec

from agents.inference import layout, manifest
from agents.inference.errors import InferenceFailed, Trouble
from agents.inference.sources import Source

_LOOK_SECONDS = 0.2
_DOWNLOAD_SHARE = 0.9
_WRITE_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EROFS, errno.EACCES)


class _Preparation:
    def __init__(self, source: Source, parent: int) -> None:
        self.source = source
        self.parent = parent
        self.downloads = source.scratch / "original"
        self.owns_scratch = False
        self.expected_bytes = 0
        self.touching_scratch = threading.Lock()
        self.told_to_stop = threading.Event()

    def run(self) -> None:
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            signal.signal(number, lambda *_: self.told_to_stop.set())
        threading.Thread(target=self.watch, daemon=True).start()
        cache = self.source.folder.parent
        try:
            cache.mkdir(parents=True, exist_ok=True)
            lock = (cache / "lock").open("a")
        except OSError as error:
            raise InferenceFailed(Trouble.NO_ROOM) from error
        with lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            for left_by_a_kill in cache.glob("*.part"):
                shutil.rmtree(left_by_a_kill, ignore_errors=True)
            if manifest.read(self.source.folder):
                return
            self.owns_scratch = True
            try:
                self.make()
            finally:
                self.clear()

    def make(self) -> None:
        source = self.source
        if not importlib.util.find_spec("onnxruntime"):
            raise InferenceFailed(Trouble.NO_RUNTIME)
        self.downloads.mkdir(parents=True)
        if source.is_folder:
            original = Path(source.name)
        else:
            from agents.inference import hub

            original = hub.download(source, self.downloads, expect=self.expect)
        found = layout.read(original, source.role, layout.files_in(original))

        from agents.inference import conversion

        conversion.convert(original, found, source.role, source.scratch / "made")
        shutil.rmtree(source.folder, ignore_errors=True)  # A copy that has lost a file.
        (source.scratch / "made").rename(source.folder)

    def expect(self, size: int) -> None:
        self.expected_bytes = size + self.downloaded()

    def downloaded(self) -> int:
        return sum(path.stat().st_size for path in self.downloads.rglob("*") if path.is_file())

    def watch(self) -> None:
        # Not a pipe that closes: a worker's forked children would hold it open.
        while os.getppid() == self.parent and not self.told_to_stop.wait(_LOOK_SECONDS):
            if expected := self.expected_bytes:
                with self.touching_scratch, suppress(OSError):
                    draft = self.source.scratch / "draft"
                    draft.write_text(str(_DOWNLOAD_SHARE * min(self.downloaded() / expected, 1)))
                    draft.replace(self.source.progress_file)
        self.clear()
        os._exit(1)

    def clear(self) -> None:
        with self.touching_scratch:
            if self.owns_scratch:
                shutil.rmtree(self.source.scratch, ignore_errors=True)
            self.owns_scratch = False


def main(source: str, parent: str, niceness: str) -> None:
    os.nice(int(niceness))
    os.umask(0o022)
    try:
        _Preparation(msgspec.json.decode(source, type=Source), int(parent)).run()
    except InferenceFailed as failure:
        print(json.dumps([failure.reason, failure.detail]))
    except Exception as error:  # A model's files can be wrong in any way.
        cannot_write = isinstance(error, OSError) and error.errno in _WRITE_ERRORS
        reason = Trouble.NO_ROOM if cannot_write else Trouble.DAMAGED
        print(json.dumps([reason, type(error).__name__]))


if __name__ == "__main__":
    main(*sys.argv[1:])
