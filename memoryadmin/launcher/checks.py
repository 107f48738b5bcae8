"""`test` and `pytest`: the project's checks, with services that are thrown away afterwards."""

import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from memoryadmin.launcher.console import say
from memoryadmin.launcher.embedded_postgres import EmbeddedPostgres
from memoryadmin.launcher.embedded_redis import EmbeddedRedis
from memoryadmin.launcher.errors import LaunchError, Stopped
from memoryadmin.launcher.home import Home
from memoryadmin.launcher.paths import SOURCE_ROOT
from memoryadmin.launcher.supervisor import Supervisor

STATIC_CHECKS = (["ruff", "check"], ["ruff", "format", "--check"], ["lint-imports"])
# These say where programs come from. Every other setting of the user's would skew the tests.
KEPT_SETTINGS = {"MEMORYADMIN_CACHE", "MEMORYADMIN_CONDA_CHANNEL"}
# Otherwise every process that a test starts would fetch the models.
NO_MODELS = {"MEMORYADMIN_EMBEDDER": "off", "MEMORYADMIN_RERANKER": "off"}
TOOLS = Path(sys.executable).parent
# The workers share PostgreSQL's 100 connections, and a test of concurrency takes a dozen.
MOST_WORKERS = 6


def everything(pytest_arguments: list[str]) -> int:
    """Runs every check even if an earlier one fails, so that one run shows all there is to fix."""
    _isolate()
    failed = []
    for command in STATIC_CHECKS:
        say(f"\n$ {' '.join(command)}")
        if _run(command, cwd=SOURCE_ROOT):
            failed.append(" ".join(command))
    with _in_background("mypy") as finish_mypy:
        say("\n$ pytest")
        if _pytest(pytest_arguments, defaults=["-n", "auto", "-m", "not long"]):
            failed.append("pytest")
        if finish_mypy():
            failed.append("mypy")
    if failed:
        say(f"Failed: {', '.join(failed)}")
    return 1 if failed else 0


def only_pytest(arguments: list[str]) -> int:
    _isolate()
    return _pytest(arguments)


def _isolate() -> None:
    if not (SOURCE_ROOT / "tests/settings.py").exists() or not (TOOLS / "pytest").exists():
        raise LaunchError("The tests run from a checkout of the repository, with `./run test`.")
    for name in list(os.environ):
        ours = name.startswith("MEMORYADMIN_") and name not in KEPT_SETTINGS
        if ours or name in ("DATABASE_URL", "REDIS_URL", "DJANGO_SETTINGS_MODULE"):
            del os.environ[name]
    os.environ.update(NO_MODELS)
    # Container images often set this. The tests start hundreds of processes, and each would
    # compile the project anew.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    # Importing NumPy starts a thread for each core, which spins while the workers need the cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def _worker_count() -> int:
    """One more than the cores, because tests of a whole instance spend much time waiting."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    return min(cores + 1, MOST_WORKERS)


def _pytest(arguments: list[str], *, defaults: Sequence[str] = ()) -> int:
    # Unlike a number after `-n`, `auto` gives way to `--pdb`.
    os.environ.setdefault("PYTEST_XDIST_AUTO_NUM_WORKERS", str(_worker_count()))
    with tempfile.TemporaryDirectory(prefix="memoryadmin-") as folder, Supervisor() as supervisor:
        home = Home(Path(folder))
        home.create()
        postgres = EmbeddedPostgres(home, durable=False)
        postgres.start(supervisor)
        redis = EmbeddedRedis(home)
        redis.start(supervisor)
        os.environ.update(DATABASE_URL=postgres.url, REDIS_URL=redis.url, MEMORYADMIN_HOME=folder)
        # Inside the checkout, relative paths mean what the user's shell completed them to.
        inside = Path.cwd().is_relative_to(SOURCE_ROOT) and bool(arguments)
        return _run(["pytest", *defaults, *arguments], cwd=Path.cwd() if inside else SOURCE_ROOT)


@contextmanager
def _in_background(name: str) -> Iterator[Callable[[], int]]:
    """Gives a function that waits for the tool, shows its output and returns its status."""
    with tempfile.TemporaryFile("w+") as output:
        tool = subprocess.Popen([TOOLS / name], cwd=SOURCE_ROOT, stdout=output, stderr=output)

        def finish() -> int:
            status = tool.wait()
            output.seek(0)
            say(f"\n$ {name}\n{output.read().rstrip()}")
            return status

        try:
            yield finish
        finally:
            tool.kill()
            tool.wait()


def _run(command: list[str], *, cwd: Path) -> int:
    """In the foreground and not tethered, so that `--pdb` has the terminal."""
    tool = subprocess.Popen([TOOLS / command[0], *command[1:]], cwd=cwd)
    try:
        return tool.wait()
    except Stopped as stop:
        # Ctrl-C has reached the tool already. An interrupt lets pytest stop what it started.
        if stop.signal != signal.SIGINT or not sys.stdin.isatty():
            tool.send_signal(signal.SIGINT)
        tool.wait()
        raise
