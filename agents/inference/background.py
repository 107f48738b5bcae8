"""Gets missing local models prepared, in the background, and remembers what went wrong."""

import atexit
import json
import logging
import os
import subprocess
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import timedelta

import msgspec

from agents.inference import manifest, sources
from agents.inference.errors import InferenceFailed, Trouble
from agents.inference.sources import Source
from agents.inference.states import State

logger = logging.getLogger(__name__)

NICENESS = 10
FIRST_RETRY = timedelta(seconds=30)
LONGEST_RETRY = timedelta(hours=1)
_FOR_GOOD = (Trouble.TOO_WIDE, Trouble.UNSUPPORTED, Trouble.NO_RUNTIME)
_QUIET = {
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "HF_HUB_DISABLE_PROGRESS_BARS": "1",
    "HF_HUB_DISABLE_XET": "1",  # It would keep a cache and logs of its own, and hide the progress.
    "OPENBLAS_NUM_THREADS": "1",
}


@dataclass
class _Work:
    """Belongs to one process: a forked child has none of its threads."""

    lock: threading.Lock = field(default_factory=threading.Lock)
    stopping: threading.Event = field(default_factory=threading.Event)
    begun: set[Source] = field(default_factory=set)
    threads: list[threading.Thread] = field(default_factory=list)
    children: list[subprocess.Popen[bytes]] = field(default_factory=list)
    failures: dict[Source, tuple[InferenceFailed, float]] = field(default_factory=dict)


_work = _Work()


def begin_configured() -> None:
    """For the start of a web server or a worker, so that each machine fills its own cache."""
    wanted = []
    for role in sources.DEFAULTS:
        with suppress(InferenceFailed):  # Health tells of a bad setting.
            wanted.append(sources.configured(role))
    begin(*filter(None, wanted))


def unready_state(source: Source) -> State:
    try:
        progress = float(source.progress_file.read_text())
        moved_at = source.progress_file.stat().st_mtime
    except (OSError, ValueError):
        progress, moved_at = None, 0
    failure, failed_at = _work.failures.get(source, (None, 0))
    # A problem stays on show while the next try has come no further.
    if failure and failed_at >= moved_at:
        return State("off", source.name, problem=failure.problem)
    return State("loading", source.name, progress=progress)


def begin(*wanted: Source) -> None:
    """Prepares the missing ones in this order, in the background, and keeps trying."""
    work = _work
    with work.lock:
        missing = [each for each in wanted if each not in work.begun and not _prepared(each)]
        if missing:
            work.begun.update(missing)
            thread = threading.Thread(target=_keep_trying, args=(work, missing), daemon=True)
            work.threads.append(thread)
            thread.start()


def stop() -> None:
    """Ends the background work and forgets its failures."""
    work = _work
    with work.lock:
        work.stopping.set()
        for child in work.children:
            child.terminate()
    for thread in work.threads:
        thread.join(timeout=5)
    _start_afresh()


def _prepared(source: Source) -> bool:
    return manifest.read(source.folder) is not None


def _keep_trying(work: _Work, missing: list[Source]) -> None:
    pause = FIRST_RETRY
    while True:
        again = []
        for source in missing:
            failure = None if _prepared(source) else _attempt(work, source)
            if work.stopping.is_set():
                return
            if failure:
                logger.warning("The %s is off: %s", source.role, failure.problem)
                work.failures[source] = failure, time.time()
                if failure.reason not in _FOR_GOOD:
                    again.append(source)
        missing = again
        if not missing or work.stopping.wait(pause.total_seconds()):
            return
        pause = min(2 * pause, LONGEST_RETRY)


def _attempt(work: _Work, source: Source) -> InferenceFailed | None:
    command = [sys.executable, "-P", "-m", "agents.inference.preparation"]
    with work.lock:
        if work.stopping.is_set():
            return None
        try:
            child = subprocess.Popen(
                [*command, msgspec.json.encode(source).decode(), str(os.getpid()), str(NICENESS)],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env={**os.environ, **_QUIET},
            )
        except OSError as error:
            return InferenceFailed(Trouble.INTERRUPTED, type(error).__name__)
        work.children.append(child)
    printed, _ = child.communicate()
    with work.lock:
        work.children.remove(child)
    if _prepared(source):
        return None
    try:
        reason, detail = json.loads(printed.splitlines()[-1])
        return InferenceFailed(Trouble(reason), detail)
    except (IndexError, ValueError, TypeError):
        return InferenceFailed(Trouble.INTERRUPTED)


def _start_afresh() -> None:
    global _work
    _work = _Work()


os.register_at_fork(after_in_child=_start_afresh)
atexit.register(stop)
