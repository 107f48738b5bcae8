"""A check's address: a URL with placeholders, which only ever fill in a path or a query."""

import json
import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote

from django.utils.translation import gettext as _

from agents.core import outbound
from agents.core.errors import Invalid

MISSING: Any = object()
_PLACEHOLDER = re.compile(r"\{(operation_id|id|arguments(?:\.[^.{}]+)+)\}")
_ORIGIN = re.compile(r"[^/]*//[^/?#]*")
_INDEX = re.compile(r"[0-9]{1,9}")


def require_valid(template: str) -> None:
    origin = _ORIGIN.match(template)
    if origin and "{" in origin[0]:
        raise Invalid(_("A placeholder can't stand in the host's name."), field="url")
    example, count = _PLACEHOLDER.subn("x", template)
    outbound.require_allowed(example)
    # Without one, every operation would get the same answer. A fragment is never sent.
    if not count or re.search("[{}#]", example):
        detail = _(
            "The address needs a placeholder: {operation_id} or {arguments.NAME} for an action, "
            "{id} for an object. It can have no other braces, and no #."
        )
        raise Invalid(detail, field="url")


def filled(template: str, values: Mapping[str, Any]) -> str | None:
    """None if a value is missing, or would lead to another address than the one meant."""
    texts = {path: _as_text(at_path(values, path)) for path in _PLACEHOLDER.findall(template)}
    if any(not text.strip(".") for text in texts.values()):
        return None
    return _PLACEHOLDER.sub(lambda found: quote(texts[found[1]], safe=""), template)


def at_path(value: Any, path: str) -> Any:
    """`data.items.0.id`, or `.` for the whole. `MISSING` if it leads nowhere."""
    for step in filter(None, path.split(".")):
        if isinstance(value, list) and _INDEX.fullmatch(step) and int(step) < len(value):
            value = value[int(step)]
        elif isinstance(value, Mapping) and step in value:
            value = value[step]
        else:
            return MISSING
    return value


def _as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    return json.dumps(value) if isinstance(value, int | float) else ""
