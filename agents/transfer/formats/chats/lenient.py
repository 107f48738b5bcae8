"""No schema binds these files, so a value of the wrong type counts as a missing one."""

import json
import re
from datetime import datetime
from typing import Any

from agents.core import limits
from agents.transfer.files import jsons
from agents.transfer.files.times import instant

Fields = dict[str, Any]

_UNIQUE = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-z]{20}", re.IGNORECASE)


def fields(value: object) -> Fields:
    return value if isinstance(value, dict) else {}


def elements(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def text(record: Fields, *keys: str) -> str:
    """The first of these that holds any."""
    for key in keys:
        if isinstance(value := record.get(key), str) and value:
            return value
    return ""


def name(record: Fields, *keys: str) -> str:
    """As `text`, for an id, which a program may write as a number."""
    numbers = (str(record[key]) for key in keys if type(record.get(key)) is int)
    return text(record, *keys) or next(numbers, "")


def time(record: Fields, *keys: str, zone: str) -> datetime | None:
    """Zero stands for no time, rather than for 1970."""
    return next(filter(None, (instant(record.get(key) or None, zone) for key in keys)), None)


def unique(id: str) -> str:
    """The id, unless it is such as `message-0`, which another file would have too."""
    return id if _UNIQUE.search(id) else ""


def unpacked(packed: str) -> Fields:
    """The object that a text holds as JSON, if it does."""
    try:
        found = json.loads(packed, strict=False)
    except (ValueError, RecursionError):
        return {}
    return fields(found) if jsons.depth(found) <= limits.IMPORT_DEPTH else {}


def as_text(value: object) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
