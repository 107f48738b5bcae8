"""The OpenAI Agents SDK has a package named `agents`, so it lives apart from the server's."""

import hashlib
import subprocess
import sys
import sysconfig
import tempfile
from contextlib import suppress
from pathlib import Path

from memoryadmin.launcher.bootstrap import LOCK_FILE, run_uv
from memoryadmin.launcher.paths import SOURCE_ROOT, cache_dir, make_public_dir
from memoryadmin.launcher.uv_binary import find_uv

SELECTION = ("--package", "memoryadmin-client", "--extra", "openai-agents", "--no-emit-workspace")


def run_beside_the_sdk(script, **variables):
    """The script can import the client and what its extra installs, and nothing of the server's."""
    path = f"{_packages()}:{SOURCE_ROOT / 'client/src'}"
    variables |= {"PYTHONPATH": path, "OPENAI_AGENTS_DISABLE_TRACING": "1", "no_proxy": "*"}
    command = [sys.executable, "-S", "-P", script]
    return subprocess.run(command, env=variables, capture_output=True, text=True, timeout=300)


def _packages():
    """The versions in uv.lock, installed once into the cache."""
    uv, shelf = find_uv(LOCK_FILE), cache_dir() / "openai-agents"
    make_public_dir(shelf)
    with tempfile.TemporaryDirectory(dir=shelf) as work:
        pinned, unfinished = Path(work, "requirements.txt"), Path(work, "packages")
        plain = ("--no-dev", "--no-header", "--no-annotate")
        run_uv(uv, "export", "--frozen", *SELECTION, *plain, "--output-file", pinned)
        digest = hashlib.sha256(pinned.read_bytes()).hexdigest()[:16]
        folder = shelf / f"{sysconfig.get_config_var('SOABI')}-{digest}"
        if not folder.exists():
            where = ("--python", sys.executable, "--target", unfinished)
            run_uv(uv, "pip", "install", *where, "--no-deps", "--requirements", pinned)
            with suppress(OSError):  # Another checkout's tests were quicker.
                unfinished.rename(folder)
    return folder
