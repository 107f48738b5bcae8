"""The API takes 42 for "42", "7" for 7 and "true" for true, as docs/api.md says.

The schema names only the proper type, so Schemathesis takes those for invalid data that got in.
"""

import json
from contextlib import suppress
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from jsonschema import Draft4Validator  # type: ignore[import-untyped]
from rest_framework.serializers import BooleanField

Json = dict[str, Any]


def is_valid_once_converted(document: Json, operation: Json, request: Any) -> bool:
    """Whether values of another type are all that is wrong with a request."""
    parameters = [each for each in operation.get("parameters", []) if each["in"] == "query"]
    query = {
        "properties": {each["name"]: each["schema"] for each in parameters},
        "required": [each["name"] for each in parameters if each.get("required")],
        "additionalProperties": False,
    }
    asked = dict(parse_qsl(urlsplit(request.url).query, keep_blank_values=True))
    parts = [(query, asked)]
    if body := operation.get("requestBody", {}).get("content", {}).get("application/json"):
        parts.append((body["schema"], json.loads(request.body or "{}")))
    converted = [(_plain(document, shape), sent) for shape, sent in parts]
    changed = any(json.dumps(_converted(s, sent)) != json.dumps(sent) for s, sent in converted)
    return changed and all(
        Draft4Validator(shape, format_checker=Draft4Validator.FORMAT_CHECKER).is_valid(
            _converted(shape, sent)
        )
        for shape, sent in converted
    )


def _converted(shape: Json, value: Any) -> Any:
    if isinstance(value, dict):
        others = shape.get("additionalProperties")
        fields, others = shape.get("properties", {}), others if isinstance(others, dict) else {}
        return {name: _converted(fields.get(name, others), item) for name, item in value.items()}
    if isinstance(value, list):
        return [_converted(shape.get("items", {}), item) for item in value]
    wanted = shape.get("type", [])
    if "string" in wanted and type(value) in (int, float):
        return str(value)
    if "boolean" in wanted:
        spelt = value.lower() if isinstance(value, str) else value
        if spelt in BooleanField.TRUE_VALUES | BooleanField.FALSE_VALUES:
            return spelt in BooleanField.TRUE_VALUES
    if "number" in wanted and isinstance(value, bool):
        return int(value)
    if ("integer" in wanted or "number" in wanted) and isinstance(value, str | float):
        with suppress(ValueError):
            return int(number) if (number := float(value)).is_integer() else number
    return value


def _plain(document: Json, shape: Json) -> Json:
    """As JSON Schema, with no references."""
    if "$ref" in shape:
        return _plain(document, document["components"]["schemas"][shape["$ref"].split("/")[-1]])
    shape = dict(shape)
    for inner in shape.pop("allOf", []):
        shape = _plain(document, inner) | shape
    if "properties" in shape:
        shape["properties"] = {k: _plain(document, v) for k, v in shape["properties"].items()}
    for keyword in ("items", "additionalProperties"):
        if isinstance(shape.get(keyword), dict):
            shape[keyword] = _plain(document, shape[keyword])
    if forms := shape.pop("oneOf", None):
        null = [{"type": "null"}] * shape.get("nullable", False)
        shape["anyOf"] = [*(_plain(document, form) for form in forms), *null]
    if isinstance(shape.get("type"), str):
        shape["type"] = [shape["type"], *["null"] * shape.get("nullable", False)]
    return shape
