"""Where the code, the downloaded programs and the command itself are found."""

import os
import sys
from pathlib import Path

# The repository's root in a checkout, and site-packages in an installation.
SOURCE_ROOT = Path(__file__).resolve().parents[2]


def cache_dir() -> Path:
    """The folder for whatever can be downloaded again."""
    if chosen := os.environ.get("MEMORYADMIN_CACHE"):
        return Path(chosen).expanduser().resolve()
    # PostgreSQL never runs as root, and root's home folder is closed to other users.
    default = Path("/var/cache") if os.geteuid() == 0 else Path.home() / ".cache"
    return (Path(os.environ.get("XDG_CACHE_HOME") or default) / "memoryadmin").resolve()


def make_public_dir(path: Path) -> None:
    """Creates the missing parts of `path` so that PostgreSQL's user can pass through them."""
    previous = os.umask(0o022)
    try:
        path.mkdir(parents=True, exist_ok=True)
    finally:
        os.umask(previous)


def command_name() -> str:
    """How the user calls us, for messages that suggest a command."""
    return os.environ.get("MEMORYADMIN_COMMAND") or "memoryadmin"


def module_command(module: str, *arguments: str) -> list[str]:
    # -P: an `agents` folder in the working directory must not shadow ours.
    return [sys.executable, "-P", "-m", module, *arguments]
