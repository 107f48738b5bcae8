import json
import re

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def storable(text: str) -> str:
    """The server takes no NUL, and no half of a surrogate pair."""
    return _UNSTORABLE.sub("\ufffd", text)


def as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
