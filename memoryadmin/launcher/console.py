"""Progress and notices. They go to stderr, so that stdout holds a command's result alone."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress


def say(message: str = "") -> None:
    # A closed terminal must not get in the way of a clean stop.
    with suppress(OSError):
        print(message, file=sys.stderr, flush=True)


@contextmanager
def step(title: str) -> Iterator[None]:
    """Shows a spinner on a terminal, and a plain line in a log."""
    if not sys.stderr.isatty():
        say(title)
        yield
        return

    from rich.console import Console

    console = Console(stderr=True, highlight=False)
    started = time.monotonic()
    with console.status(title):
        yield
    console.print(f"[green]✓[/] {title} [dim]{time.monotonic() - started:.1f} s[/]")
