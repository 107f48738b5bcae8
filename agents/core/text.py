"""What text may be stored, and how two texts are compared."""

import json
import math
import re
import unicodedata
from typing import Any

from agents.core import limits
from agents.core.errors import Invalid

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def check_storable(value: object, field: str = "") -> None:
    """Refuse what PostgreSQL would refuse later, naming the place where it stands."""
    path: list[str | int] = []
    if problem := _problem(value, path):
        # Spelled out only now: a long key over many items would be copied for each of them.
        steps = (f"[{step}]" if isinstance(step, int) else f".{step[:100]}" for step in path)
        place = (field + "".join(steps)).removeprefix(".")
        raise Invalid(problem, field=storable(place))


def storable(text: str) -> str:
    """For text that can't be refused: U+FFFD stands for each NUL and half surrogate pair."""
    return _UNSTORABLE.sub("\ufffd", text)


def storable_json(text: str | bytes) -> Any:
    """Raises ValueError unless it is JSON that can be stored."""
    try:
        value = json.loads(text)
        check_storable(value)
    except (RecursionError, Invalid) as error:
        raise ValueError("This JSON can't be stored.") from error
    return value


def _problem(value: object, path: list[str | int]) -> str | None:
    """If there is one, `path` is left pointing at it."""
    if isinstance(value, str):
        if found := _UNSTORABLE.search(value):
            what = "a NUL character" if found[0] == "\x00" else "half of a surrogate pair"
            return f"Text can't hold {what} (at position {found.start()})."
    elif isinstance(value, float) and not math.isfinite(value):
        return "A number must be finite: NaN and infinity are not JSON."
    elif isinstance(value, dict | list):
        if len(path) >= limits.JSON_DEPTH:
            return f"JSON may nest {limits.JSON_DEPTH} levels deep at most."
        is_object, has_room = isinstance(value, dict), len(path) + 1 < limits.JSON_DEPTH
        for step, item in value.items() if isinstance(value, dict) else enumerate(value):
            if not is_object and (type(item) is int or (has_room and not item)):
                continue  # A body can hold millions of these.
            path.append(step)
            if problem := (is_object and _problem(step, path)) or _problem(item, path):
                return problem
            path.pop()
    return None


def fold(text: str) -> str:
    """The text without differences of case, spacing, Unicode form or ё."""
    return " ".join(unicodedata.normalize("NFC", text).casefold().replace("ё", "е").split())
