"""The two ways in which a command ends early without a traceback."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_SOON = 0.01  # seconds


class LaunchError(Exception):
    """Something that the person at the terminal can put right. The message says how."""


class Stopped(KeyboardInterrupt):
    """A signal asked this process to end."""

    def __init__(self, number: int) -> None:
        self.signal = signal.Signals(number)


def unwind_on_signals() -> None:
    """Turns the first stop signal into `Stopped`. Later ones must not cut the clean-up short."""
    stopping = False

    def stop(number: int, frame: FrameType | None) -> None:
        nonlocal stopping
        if not stopping:
            stopping = True
            raise Stopped(number)

    def stop_again(ignored: "sys.UnraisableHookArgs") -> None:
        """Python drops what is raised inside a finalizer, and a signal can land in one."""
        nonlocal stopping
        if not isinstance(lost := ignored.exc_value, Stopped):
            report(ignored)
            return
        stopping = False
        signal.signal(signal.SIGALRM, lambda _alarm, frame: stop(lost.signal, frame))
        signal.setitimer(signal.ITIMER_REAL, _SOON)

    report, sys.unraisablehook = sys.unraisablehook, stop_again
    for number in STOP_SIGNALS:
        under_nohup = number == signal.SIGHUP and signal.getsignal(number) == signal.SIG_IGN
        if not under_nohup:
            signal.signal(number, stop)


@contextmanager
def ignoring_signals() -> Iterator[None]:
    """For a moment in which a stop could not tell what there is to take back."""
    handlers = {number: signal.signal(number, signal.SIG_IGN) for number in STOP_SIGNALS}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
