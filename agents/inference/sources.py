"""Where a local model comes from, and its place in the cache."""

import hashlib
import json
import re
from functools import cache
from pathlib import Path
from typing import Literal

import msgspec
from django.conf import settings

from agents.inference.errors import InferenceFailed, Trouble

Role = Literal["embedder", "reranker"]

# Raise it with any change to how a model is built or run: caches and vectors are then made anew.
FORMAT = 1
DEFAULTS: dict[Role, str] = {
    "embedder": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "reranker": "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1",
}
_PINNED = {
    DEFAULTS["embedder"]: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    DEFAULTS["reranker"]: "1427fd652930e4ba29e8149678df786c240d8825",
}
_HUB_NAME = re.compile(r"(\w[\w.-]{0,95}/\w[\w.-]{0,95})(?:@([\w./-]{1,100}))?", re.ASCII)


class Source(msgspec.Struct, frozen=True):
    role: Role
    name: str
    is_folder: bool
    revision: str  # For a folder, a mark of its files' sizes and dates.
    place: str

    @property
    def folder(self) -> Path:
        """Appears whole, or not at all."""
        return Path(self.place)

    @property
    def scratch(self) -> Path:
        return Path(f"{self.place}.part")

    @property
    def progress_file(self) -> Path:
        return self.scratch / "progress"


def configured(role: Role) -> Source | None:
    """None if the settings ask for no local model in this role."""
    setting = settings.EMBEDDER if role == "embedder" else settings.RERANKER
    if setting.lower() == "off" or (role == "embedder" and is_address(setting)):
        return None
    return _named(role, setting, settings.MODELS_DIR)


def is_address(setting: str) -> bool:
    return "://" in setting


@cache
def _named(role: Role, setting: str, cache_folder: Path) -> Source:
    """A folder is looked at once, so that a process keeps to one model."""
    setting = setting or DEFAULTS[role]
    if is_folder := setting.startswith(("/", ".", "~")):
        name, revision = _folder(setting)
    elif found := _HUB_NAME.fullmatch(setting):
        name, revision = found[1], found[2] or _PINNED.get(found[1], "main")
    else:
        raise InferenceFailed(Trouble.BAD_SETTING, f"MEMORYADMIN_{role.upper()}")
    place = cache_folder / f"{role}-{fingerprint(FORMAT, name, revision)[:16]}"
    return Source(role, name, is_folder, revision, str(place))


def fingerprint(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


def space_of(*parts: object) -> int:
    return int.from_bytes(bytes.fromhex(fingerprint(*parts))[:8], signed=True) or 1


def _folder(setting: str) -> tuple[str, str]:
    try:
        folder = Path(setting).expanduser().resolve()
        paths = sorted([*folder.iterdir(), *folder.glob("[!.]*/*")])
        files = [(path.name, path.stat()) for path in paths if path.is_file()]
    except (OSError, RuntimeError):
        raise InferenceFailed(Trouble.NO_FOLDER) from None
    return str(folder), fingerprint([(name, at.st_size, at.st_mtime_ns) for name, at in files])
