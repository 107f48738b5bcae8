"""A checkpoint's metadata, as `MemoryAdminSaver` would have stored it."""

import json
import re
from collections.abc import Iterator
from typing import Any

from django.utils.translation import gettext_noop

from agents.checkpoints.plain import as_storable
from agents.core import limits
from agents.core.ids import canonical_json
from agents.transfer.formats.langgraph.values import DAMAGE
from agents.transfer.notes import Level, Note, Place

SUBJECT_KEY = "user_id"
SECRET_NAME = re.compile(  # The client's, which the server can't import.
    r"api_?key|(?:^|[_-])(?:key|token|auth)$|secret|passw|credential|authorization|cookie",
    re.IGNORECASE,
)
# The saver drops all of `configurable`, which in a stored checkpoint can't be told from the rest.
_SECRET_VALUE = re.compile(r"^(?:sk-[\w-]{16}|Bearer \S{8})|://[^\s:/@]{0,64}:[^\s@/]{1,128}@")
_IDS = (SUBJECT_KEY, "run_id", "assistant_id", "graph_id")

_SECRET = gettext_noop("An entry of a checkpoint's metadata looks like a secret, and is not kept.")
_TOO_LARGE = gettext_noop(
    "A checkpoint's metadata may be %(limit)s bytes at most. Its largest entry is not kept."
)
_UNREADABLE = gettext_noop("A checkpoint's metadata can't be read, and is not kept.")


def parse(data: bytes) -> dict[str, Any] | None:
    try:
        found = json.loads(data or b"{}")
    except DAMAGE:
        return None
    return as_storable(found, limits.JSON_DEPTH - 1) if isinstance(found, dict) else None


def subject_in(data: bytes) -> str | None:
    named = (parse(data) or {}).get(SUBJECT_KEY)
    return str(named) if isinstance(named, str | int) and named != "" else None


def to_keep(data: bytes, place: Place) -> tuple[dict[str, Any], list[Note]]:
    if (entries := parse(data)) is None:
        return {}, [Note("bad_metadata", _UNREADABLE, place, Level.CHANGED)]
    notes = []
    for name in [name for name, value in entries.items() if _is_secret(name, value)]:
        del entries[name]
        notes.append(Note("secret_in_metadata", _SECRET, place, Level.CHANGED, value=name))
    for name in _too_large(entries):
        del entries[name]
        params = {"limit": f"{limits.VALUE_BYTES:,}"}
        notes.append(Note("metadata_too_large", _TOO_LARGE, place, Level.CHANGED, params, name))
    return entries, notes


def _is_secret(name: str, value: object) -> bool:
    looks_like_one = isinstance(value, str) and _SECRET_VALUE.search(value)
    return name not in _IDS and bool(SECRET_NAME.search(name) or looks_like_one)


def _too_large(entries: dict[str, Any]) -> Iterator[str]:
    """Early versions copied every node's output into `writes`."""
    sizes = {name: len(canonical_json({name: value}).encode()) for name, value in entries.items()}
    total = sum(sizes.values())
    for name in sorted(sizes, key=sizes.__getitem__, reverse=True):
        if total <= limits.VALUE_BYTES:
            return
        total -= sizes[name]
        yield name
