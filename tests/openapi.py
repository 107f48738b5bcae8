"""Reads the OpenAPI schema, and finds the changes in it that would break a caller."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

COMMITTED = Path(__file__).resolve().parents[1] / "docs/openapi.json"
CONTAINER_KEYWORDS = ("items", "additionalProperties")

Json = dict[str, Any]


@dataclass(frozen=True)
class Operation:
    id: str
    parameters: dict[str, Json]  # by place and name, such as `query limit`
    body: Json
    answers: dict[str, Json]  # by status


def committed() -> Json:
    document: Json = json.loads(COMMITTED.read_text(encoding="utf-8"))
    return document


def operations(document: Json) -> dict[str, Operation]:
    """By method and path, such as `GET /api/v1/status/`."""
    return {
        f"{method.upper()} {path}": Operation(
            id=described["operationId"],
            parameters={f"{p['in']} {p['name']}": p for p in described.get("parameters", [])},
            body=_shape(described.get("requestBody", {})),
            answers={status: _shape(answer) for status, answer in described["responses"].items()},
        )
        for path, methods in document["paths"].items()
        for method, described in methods.items()
    }


def resolved(document: Json, shape: Json) -> Json:
    """The shape itself, if it is a reference or a reference wrapped in `allOf`."""
    if "$ref" in shape:
        target = document
        for step in shape["$ref"].split("/")[1:]:
            target = target[step]
        return resolved(document, target)
    if "allOf" in shape:
        (inner,) = shape["allOf"]
        return resolved(document, inner) | {k: v for k, v in shape.items() if k != "allOf"}
    return shape


def breaking_changes(old: Json, new: Json) -> list[str]:
    return list(_Comparison(old, new).of_operations())


def _shape(message: Json) -> Json:
    shape: Json = message.get("content", {}).get("application/json", {}).get("schema", {})
    return shape


@dataclass(frozen=True)
class _Comparison:
    """Shapes are compared by what they hold, so a renamed component is no change."""

    old: Json
    new: Json

    def of_operations(self) -> Iterator[str]:
        remaining = operations(self.new)
        for name, old in operations(self.old).items():
            if name not in remaining:
                yield f"{name} is gone"
                continue
            new = remaining[name]
            if new.id != old.id:
                yield f"{name} has another operationId"
            yield from self.of_shapes(_as_object(old), _as_object(new), name, is_input=True)
            yield from self.of_shapes(old.body, new.body, f"{name} body", is_input=True)
            for status, answer in old.answers.items():
                place = f"{name} answer {status}"
                if status in new.answers:
                    yield from self.of_shapes(answer, new.answers[status], place, is_input=False)
                else:
                    yield f"{place} is gone"

    def of_shapes(self, old: Json, new: Json, place: str, *, is_input: bool) -> Iterator[str]:
        old, new = resolved(self.old, old), resolved(self.new, new)
        for change in _of_values(old, new, is_input=is_input):
            yield f"{place} {change}"
        yield from self._of_fields(old, new, place, is_input=is_input)
        for keyword in CONTAINER_KEYWORDS:
            if isinstance(old.get(keyword), dict) and isinstance(new.get(keyword), dict):
                yield from self.of_shapes(old[keyword], new[keyword], place, is_input=is_input)
        for number, form in enumerate(old.get("oneOf", []), start=1):
            others = new.get("oneOf", [new])
            if all([*self.of_shapes(form, other, place, is_input=is_input)] for other in others):
                yield f"{place} lost its form {number}"

    def _of_fields(self, old: Json, new: Json, place: str, *, is_input: bool) -> Iterator[str]:
        remaining = new.get("properties", {})
        was_required, is_required = set(old.get("required", [])), set(new.get("required", []))
        for name, field in old.get("properties", {}).items():
            here = f"{place}: {name}"
            if name not in remaining:
                yield f"{here} is gone"
                continue
            if not is_input and name in was_required - is_required:
                yield f"{here} may now be missing"
            yield from self.of_shapes(field, remaining[name], here, is_input=is_input)
        if is_input:
            for name in sorted(is_required - was_required):
                yield f"{place}: {name} is now required"


def _of_values(old: Json, new: Json, *, is_input: bool) -> Iterator[str]:
    """An input may come to take more, and an answer may come to promise more."""
    strict, loose = (new, old) if is_input else (old, new)
    for keyword in ("type", "format"):
        # A body that appears where there was none is judged by its required fields.
        if old and keyword in strict and strict[keyword] != loose.get(keyword):
            yield f"has another {keyword}"
    if loose.get("nullable") and not strict.get("nullable"):
        yield "no longer takes null" if is_input else "may now be null"
    if "enum" in new:
        yield from (f"lost the value {v}" for v in old.get("enum", []) if v not in new["enum"])
        if is_input and "enum" not in old:
            yield "now takes only listed values"
    if is_input:
        for bound in ("maximum", "maxLength", "maxItems", "minimum", "minLength", "minItems"):
            tighter = min if bound.startswith("max") else max
            if bound in new and tighter(new[bound], old.get(bound, new[bound])) != old.get(bound):
                yield f"has a tighter {bound}"


def _as_object(operation: Operation) -> Json:
    parameters = operation.parameters
    return {
        "properties": {name: parameter["schema"] for name, parameter in parameters.items()},
        "required": [name for name, parameter in parameters.items() if parameter.get("required")],
    }
