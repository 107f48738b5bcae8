"""Starts child processes, restarts those that die, and stops them in order."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import IO, NoReturn, Self

from memoryadmin.launcher.console import say
from memoryadmin.launcher.errors import LaunchError
from memoryadmin.launcher.locks import FileLock
from memoryadmin.launcher.paths import module_command
from memoryadmin.launcher.tether import Command

FIRST_DELAY_SECONDS = 0.5
LONGEST_DELAY_SECONDS = 30.0
# A child that lived this long was healthy, so its back-off starts over.
STEADY_SECONDS = 30.0


@dataclass(frozen=True)
class Child:
    title: str
    command: Command
    # Without a log file, the child writes to our stderr.
    log: Path | None = None
    # Services stop after the processes that use them.
    is_service: bool = False

    def failure(self, status: int) -> LaunchError:
        message = f"{self.title} failed with status {status}."
        if self.log is None:
            return LaunchError(f"{message} The reason is above.")
        tail = self.log.read_text(errors="replace").splitlines()[-8:]
        return LaunchError("\n  ".join([f"{message} The end of {self.log}:", *tail]))


@dataclass
class _Running:
    child: Child
    tether: subprocess.Popen[bytes]
    started_at: float
    delay: float = FIRST_DELAY_SECONDS
    restart_at: float | None = None

    def release(self) -> None:
        assert self.tether.stdin
        self.tether.stdin.close()


class Supervisor:
    """Leaving the `with` block, in any way, stops every child. So does this process's death."""

    def __init__(self, lock: FileLock | None = None) -> None:
        self._inherited = [lock.descriptor] if lock else []
        self._running: list[_Running] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for services in (False, True):
            group = [entry for entry in self._running if entry.child.is_service == services]
            for entry in group:
                entry.release()
            for entry in group:
                entry.tether.wait()

    def start(self, child: Child, *, stdout: IO[bytes] | None = None) -> None:
        self._running.append(_Running(child, self._spawn(child, stdout), time.monotonic()))

    def run(self, child: Child, *, stdout: IO[bytes] | None = None) -> None:
        """Runs a child that is meant to end, and raises if it fails."""
        self.start(child, stdout=stdout)
        status = self._running[-1].tether.wait()
        self._running.pop().release()
        if status:
            raise child.failure(status)

    def wait_until(self, ready: Callable[[], bool]) -> None:
        """Raises if a child dies first: one that can't start would not do better a second time.

        There is no time limit, because PostgreSQL's recovery after a crash has none.
        """
        while not ready():
            for entry in self._running:
                if (status := entry.tether.poll()) is not None:
                    raise entry.child.failure(status)
            time.sleep(0.03)

    def keep_alive(self) -> NoReturn:
        while True:
            for entry in self._running:
                self._tend(entry)
            time.sleep(0.2)

    def _tend(self, entry: _Running) -> None:
        now = time.monotonic()
        if (status := entry.tether.poll()) is None:
            return
        if entry.restart_at is None:
            entry.release()
            if now - entry.started_at > STEADY_SECONDS:
                entry.delay = FIRST_DELAY_SECONDS
            entry.restart_at = now + entry.delay
            log = f" See {entry.child.log}." if entry.child.log else ""
            say(
                f"{entry.child.title} ended with status {status} "
                f"and restarts in {entry.delay:g} s.{log}"
            )
        elif now >= entry.restart_at:
            entry.tether = self._spawn(entry.child)
            entry.started_at, entry.restart_at = now, None
            entry.delay = min(entry.delay * 2, LONGEST_DELAY_SECONDS)

    def _spawn(self, child: Child, stdout: IO[bytes] | None = None) -> subprocess.Popen[bytes]:
        arguments = [child.command.to_json(), *map(str, self._inherited)]
        with ExitStack() as stack:
            output = sys.stderr.fileno()
            if child.log:
                output = os.open(child.log, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
                stack.callback(os.close, output)
            return subprocess.Popen(
                module_command("memoryadmin.launcher.tether", *arguments),
                stdin=subprocess.PIPE,
                stdout=stdout or output,
                stderr=output,
                pass_fds=self._inherited,
                # Ctrl-C then reaches the supervisor alone, which stops things in order.
                start_new_session=True,
            )
