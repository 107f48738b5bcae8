"""What text may be stored, and how two texts are compared."""

import math
import re
import unicodedata

from agents.core import limits
from agents.core.errors import Invalid

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def check_storable(value: object, field: str = "", depth: int = 0) -> None:
    """Refuse what PostgreSQL would refuse later, naming the place where it stands."""
    if isinstance(value, str):
        if found := _UNSTORABLE.search(value):
            what = "a NUL character" if found[0] == "\x00" else "half of a surrogate pair"
            raise Invalid(f"Text can't hold {what} (at position {found.start()}).", field=field)
    elif isinstance(value, float) and not math.isfinite(value):
        raise Invalid("A number must be finite: NaN and infinity are not JSON.", field=field)
    elif isinstance(value, dict | list) and depth >= limits.JSON_DEPTH:
        raise Invalid(f"JSON may nest {limits.JSON_DEPTH} levels deep at most.", field=field)
    elif isinstance(value, dict):
        for key, item in value.items():
            path = ".".join(filter(None, [field, _UNSTORABLE.sub("\ufffd", key)]))
            check_storable(key, path)
            check_storable(item, path, depth + 1)
    elif isinstance(value, list):
        for index, item in enumerate(value):
            check_storable(item, f"{field}[{index}]", depth + 1)


def fold(text: str) -> str:
    """The text without differences of case, spacing, Unicode form or ё."""
    return " ".join(unicodedata.normalize("NFC", text).casefold().replace("ё", "е").split())
