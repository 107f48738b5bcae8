"""Feeds damaged files to the importers, for as long as asked.

    .venv/bin/python -m benchmarks.fuzz [FORMAT ...] [--seconds N] [--first SEED]

Each case is a seed file from tests/transfer/seeds, mutated. It passes if it is read or refused with
`Unreadable`. It fails on any other exception, or if it takes too much processor time. The first
file to fail in each way is kept.
"""

import argparse
import importlib
import itertools
import os
import signal
import tempfile
import time
import traceback
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import django


class TooSlow(BaseException):
    """No `Exception`, so that a reader can't take it for damage."""


def main() -> None:
    parser = argparse.ArgumentParser(description="Feed damaged files to the importers.")
    parser.add_argument("formats", nargs="*", default=["*"], help="folders of seeds; default: all")
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--first", type=int, default=0, help="the first random seed")
    parser.add_argument("--slow", type=float, default=2, help="processor seconds for a case")
    arguments = parser.parse_args()

    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"  # Reading needs no database.
    django.setup()
    mutating = importlib.import_module("tests.transfer.mutating")  # By name, since it is untyped.
    originals = dict(pair for each in arguments.formats for pair in mutating.seeds(each).items())
    if not originals:
        raise SystemExit("There are no such seeds.")
    for name, content in originals.items():
        mutating.survive(content, name)  # Loads the libraries, which is no case's time.

    counts: dict[str, Counter[str]] = defaultdict(Counter)
    failures: set[str] = set()
    end = time.monotonic() + arguments.seconds
    for seed in itertools.takewhile(
        lambda _: time.monotonic() < end, itertools.count(arguments.first)
    ):
        for name, original in originals.items():
            content = mutating.mutant(original, seed)
            try:
                with at_most(arguments.slow):
                    outcome = "read" if mutating.survive(content, name) else "refused"
            except (Exception, TooSlow) as error:
                outcome = "failed"
                if (fault := described(error)) not in failures:
                    failures.add(fault)
                    print(f"{fault}\n  {name}, seed {seed}: {kept(name, content)}", flush=True)
            counts[name.partition("/")[0]][outcome] += 1

    counts["all"] = sum(counts.values(), Counter())
    print(f"{'':16}{'cases':>9}{'read':>9}{'refused':>9}{'failed':>9}")
    for format, count in counts.items():
        figures = (count.total(), count["read"], count["refused"], count["failed"])
        print(f"{format:16}" + "".join(f"{figure:9,}" for figure in figures))
    raise SystemExit(bool(failures))


@contextmanager
def at_most(processor_seconds: float) -> Iterator[None]:
    def interrupt(*_: object) -> None:
        raise TooSlow

    signal.signal(signal.SIGPROF, interrupt)
    signal.setitimer(signal.ITIMER_PROF, processor_seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


def described(error: BaseException) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    frame = next((each for each in reversed(frames) if "/agents/" in each.filename), frames[-1])
    return f"{type(error).__name__} at {os.path.relpath(frame.filename)}:{frame.lineno}"


def kept(name: str, content: bytes) -> Path:
    path = Path(tempfile.mkdtemp(prefix="memoryadmin-fuzz-"), Path(name).name)
    path.write_bytes(content)
    return path


if __name__ == "__main__":
    main()
