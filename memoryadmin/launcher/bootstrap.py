"""What `./run` does: brings the checkout's environment in line with uv.lock, then enters it."""

import hashlib
import os
import subprocess
import sys
import sysconfig
from pathlib import Path
from typing import NoReturn

from memoryadmin.launcher import pip_settings
from memoryadmin.launcher.errors import LaunchError, Stopped, unwind_on_signals
from memoryadmin.launcher.paths import SOURCE_ROOT
from memoryadmin.launcher.uv_binary import find_uv

DEVELOPMENT_COMMANDS = {"test", "pytest"}
LOCK_FILE = SOURCE_ROOT / "uv.lock"
SYSTEM_PYTHON = "/usr/bin/python3"


def main() -> NoReturn:
    arguments = sys.argv[1:]
    venv = SOURCE_ROOT / (os.environ.get("UV_PROJECT_ENVIRONMENT") or ".venv")
    unwind_on_signals()
    try:
        _ensure_environment(venv, development=bool(DEVELOPMENT_COMMANDS & set(arguments[:1])))
    except (LaunchError, OSError) as error:
        sys.exit(str(error))
    except Stopped as stop:
        sys.exit(128 + stop.signal)
    python = str(venv / "bin/python")
    os.execv(python, [python, "-P", "-m", "memoryadmin.cli", *arguments])


def _ensure_environment(venv: Path, *, development: bool) -> None:
    # Even with nothing to install, uv takes a second to check every file's bytecode.
    stamp = venv / "memoryadmin.stamp"
    inputs = [bytes(SOURCE_ROOT), LOCK_FILE.read_bytes()]
    fingerprint = hashlib.sha256(b"\0".join(inputs)).hexdigest()
    exists = (venv / "bin/python").exists()
    if exists and not development and stamp.exists() and stamp.read_text() == fingerprint:
        return

    uv = find_uv(LOCK_FILE)
    print("Installing Python packages", file=sys.stderr)
    if not exists:
        python = _quickest_python() if development else sys.executable
        run_uv(uv, "venv", "--allow-existing", "--python", python, venv)
    selection = ["--frozen"] if development else ["--frozen", "--no-dev"]
    if pip_settings.index_url():
        # `uv sync` downloads from the lock file's addresses. This takes the same versions and
        # hashes from the mirror.
        requirements = venv / "requirements.txt"
        run_uv(uv, "export", *selection, "--output-file", requirements)
        run_uv(uv, "pip", "install", "--python", venv, "--no-deps", "--requirements", requirements)
    else:
        run_uv(uv, "sync", *selection, "--inexact")
    stamp.write_text(fingerprint)


def _quickest_python() -> str:
    """pyenv builds Python without optimisations, which costs the tests a minute.

    A distribution's own has them, and is taken if it is of the same minor version.
    """
    is_optimised = "--enable-optimizations" in (sysconfig.get_config_var("CONFIG_ARGS") or "")
    if is_optimised or sys.platform != "linux" or not Path(SYSTEM_PYTHON).exists():
        return sys.executable
    differs = f"import sys; sys.exit(sys.version_info[:2] != {sys.version_info[:2]})"
    probe = subprocess.run([SYSTEM_PYTHON, "-I", "-c", differs], capture_output=True)
    return sys.executable if probe.returncode else SYSTEM_PYTHON


def run_uv(uv: Path, *arguments: str | Path) -> None:
    settings = {"SSL_CERT_FILE": pip_settings.certificates()}
    settings["UV_DEFAULT_INDEX"] = pip_settings.index_url()
    environment = os.environ | {name: value for name, value in settings.items() if value}
    result = subprocess.run(
        [uv, "--quiet", *arguments], cwd=SOURCE_ROOT, env=environment, stdout=sys.stderr
    )
    if result.returncode:
        raise LaunchError("The Python packages could not be installed. uv gives the reason above.")
