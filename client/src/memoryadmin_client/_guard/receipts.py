"""Turns results and exceptions into receipts that the ledger can store."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from pydantic_core import to_jsonable_python

from memoryadmin_client._logging import logger
from memoryadmin_client._text import storable

RECEIPT_BYTES = 1024 * 1024
TEXT_CHARS = 500
STAND_IN = "memoryadmin_stand_in"

# HTTP libraries quote the URL in their errors, and these parts of it often hold a key.
_USER_INFO = re.compile(r"(?<=://)[^\s/@]+@")
_QUERY = re.compile(r"\?[^\s='\"]+=[^\s'\"]*")


def of_result(result: object) -> Any:
    """The result as JSON has it, or else a stand-in."""
    try:
        text = json.dumps(
            result, default=_plain, ensure_ascii=False, allow_nan=False, separators=(",", ":")
        )
        if len(text.encode()) > RECEIPT_BYTES:
            return stand_in(result, "too_large")
        return json.loads(text)
    except UnicodeError:
        return stand_in(result, "unstorable")
    except Exception:  # A result's own serialiser may raise anything.
        return stand_in(result, "not_json")


def stand_in(result: object, why: str) -> dict[str, Any]:
    kind = type(result).__name__
    logger.warning("A %s can't be a receipt (%s). A stand-in takes its place.", kind, why)
    return {STAND_IN: why, "type": kind, "preview": _excerpt(result)}


def of_error(error: BaseException) -> dict[str, str]:
    return {"error": type(error).__name__, "message": _excerpt(error)}


def _plain(value: object) -> object:
    if isinstance(value, Iterator):  # Reading it would use it up, and might never end.
        raise TypeError
    return dict(value) if isinstance(value, Mapping) else to_jsonable_python(value)


def _excerpt(value: object) -> str:
    try:
        text = str(value)[: 4 * TEXT_CHARS]
    except Exception:
        return ""
    text = _QUERY.sub("?…", _USER_INFO.sub("…@", text))
    return storable(text[:TEXT_CHARS])
