"""A small process between the supervisor and each child, which stops the child when it is alone.

Its stdin is a pipe from the supervisor. The pipe closes when the supervisor wants the child gone,
and equally when the supervisor is killed, so both cases take the same path.
"""

import json
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass
from queue import SimpleQueue
from typing import Self

from memoryadmin.launcher.errors import STOP_SIGNALS
from memoryadmin.launcher.privileges import PR_SET_PDEATHSIG, Account, prctl


@dataclass(frozen=True)
class Command:
    """Travels in the tether's arguments, which anyone can read, so it holds no secrets."""

    arguments: list[str]
    stop_signal: int = signal.SIGTERM
    grace_seconds: float = 10
    account: Account | None = None
    # Replaces the supervisor's environment, if given.
    environment: dict[str, str] | None = None

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> Self:
        fields = json.loads(text)
        account = fields.pop("account")
        return cls(**fields, account=account and Account(**account))


def run(command: Command, inherited: list[int]) -> int:
    """Returns the child's exit status, as a shell would report it."""
    events: SimpleQueue[object] = SimpleQueue()
    for number in STOP_SIGNALS:
        signal.signal(number, lambda number, frame: events.put(number))
    try:
        child = _spawn(command, inherited)
    except OSError as error:
        sys.exit(f"{command.arguments[0]} can't be run: {error.strerror}")
    except subprocess.SubprocessError:
        sys.exit("This system does not let root switch users. Start as an ordinary user.")

    def report(wait: Callable[[], object]) -> None:
        threading.Thread(target=lambda: events.put(wait()), daemon=True).start()

    report(lambda: os.read(sys.stdin.fileno(), 1))
    report(child.wait)
    events.get()

    child.send_signal(command.stop_signal)
    with suppress(subprocess.TimeoutExpired):
        child.wait(command.grace_seconds)
    # The child's own workers outlive it if it crashed.
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(child.pid, signal.SIGKILL)
    status = child.wait()
    return status if status >= 0 else 128 - status


def _spawn(command: Command, inherited: list[int]) -> subprocess.Popen[bytes]:
    def before_exec() -> None:
        if command.account:
            command.account.assume()
        if sys.platform == "linux":
            # Covers the death of the tether itself. A change of user resets it, so it comes last.
            prctl(PR_SET_PDEATHSIG, command.stop_signal)

    return subprocess.Popen(
        command.arguments,
        env=command.environment,
        cwd="/" if command.account else None,
        stdin=subprocess.DEVNULL,
        pass_fds=inherited,
        process_group=0,
        preexec_fn=before_exec,
    )


if __name__ == "__main__":
    sys.exit(run(Command.from_json(sys.argv[1]), [int(number) for number in sys.argv[2:]]))
