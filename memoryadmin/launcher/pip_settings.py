"""The package index and certificates that pip is set to use, read without pip."""

import configparser
import os
from pathlib import Path

from memoryadmin.launcher.errors import LaunchError


def index_url() -> str | None:
    """The mirror to install from, or None for the addresses in the lock file."""
    return os.environ.get("UV_DEFAULT_INDEX") or _setting("index-url")


def certificates() -> str | None:
    return os.environ.get("SSL_CERT_FILE") or _setting("cert")


def _setting(name: str) -> str | None:
    if value := os.environ.get("PIP_" + name.upper().replace("-", "_")):
        return value
    config = configparser.RawConfigParser()
    try:
        config.read(_config_files())
    except configparser.Error as error:
        raise LaunchError(f"pip's configuration can't be read: {error}") from None
    for section in ("install", "global"):
        for spelling in (name, name.replace("-", "_")):
            if value := config.get(section, spelling, fallback=None):
                return value
    return None


def _config_files() -> list[Path]:
    """In pip's order: a later file overrides an earlier one."""
    chosen = os.environ.get("PIP_CONFIG_FILE")
    if chosen == os.devnull:
        return []
    home = Path.home()
    return [
        Path("/etc/xdg/pip/pip.conf"),
        Path("/etc/pip.conf"),
        home / ".pip/pip.conf",
        home / "Library/Application Support/pip/pip.conf",
        Path(os.environ.get("XDG_CONFIG_HOME") or home / ".config") / "pip/pip.conf",
        *([Path(chosen)] if chosen else []),
    ]
