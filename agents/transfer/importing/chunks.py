"""Items in the form in which they wait for the import to start."""

import json
import math
import zlib
from typing import Any, TypeVar

import msgspec
from django.utils.translation import gettext_noop

from agents.core import limits
from agents.core.errors import Invalid
from agents.core.text import check_storable, storable
from agents.transfer.items.base import Item
from agents.transfer.notes import Unfit

ItemT = TypeVar("ItemT", bound=Item)

_TOO_DEEP = gettext_noop("Data may nest %(limit)s levels deep at most.")
_WRONG_TYPE = gettext_noop("A field has the wrong type, such as a number in place of text.")


def made_storable(item: ItemT) -> tuple[ItemT, bool]:
    """The item as it will come back from a chunk, and whether that took mending its text."""
    try:
        plain = _plain(item)
        needs_mending = not item.is_exact and not _is_storable(plain)
        if needs_mending and not _is_storable(plain := _mended(plain)):
            raise RecursionError
        return msgspec.convert(plain, type(item)), needs_mending
    except RecursionError:
        raise Unfit(_TOO_DEEP, {"limit": limits.JSON_DEPTH}, code="too_deep") from None
    except (msgspec.ValidationError, TypeError):
        raise Unfit(_WRONG_TYPE, code="wrong_type") from None


def as_line(item: Item) -> bytes:
    return json.dumps([type(item).__name__, _plain(item)], separators=(",", ":")).encode()


def packed(lines: list[bytes]) -> bytes:
    return zlib.compress(b"\n".join(lines), level=1)


def unpacked(body: bytes) -> list[bytes]:
    return zlib.decompress(body).split(b"\n")


def from_line(line: bytes) -> Item:
    name, plain = json.loads(line)
    return msgspec.convert(plain, _kinds(Item)[name])


def _kinds(base: type[Item]) -> dict[str, type[Item]]:
    found = {base.__name__: base}
    for kind in base.__subclasses__():
        found |= _kinds(kind)
    return found


def _plain(item: Item) -> Any:
    return msgspec.to_builtins(item, str_keys=True)


def _is_storable(plain: Any) -> bool:
    try:
        check_storable(plain)
    except Invalid:
        return False
    return True


def _mended(value: Any) -> Any:
    if isinstance(value, str):
        return storable(value)
    if isinstance(value, dict):
        return {_mended(key): _mended(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_mended(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
