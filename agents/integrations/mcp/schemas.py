"""A serializer as JSON Schema, with nothing referred to: some clients don't follow `$ref`."""

from typing import Any

from drf_spectacular.openapi import AutoSchema
from drf_spectacular.plumbing import ComponentRegistry
from rest_framework.views import APIView

from agents.core.fields import Shape, Strict

Schema = dict[str, Any]

_OPENAPI_ONLY = ("nullable", "readOnly", "x-spec-enum-id")


def json_schema(shape: type[Shape]) -> Schema:
    mapper: Any = AutoSchema()
    mapper.view, mapper.method, mapper.registry = APIView(request=None), "POST", ComponentRegistry()
    is_input = issubclass(shape, Strict)
    root = mapper.resolve_serializer(shape, "request" if is_input else "response").schema
    components = mapper.registry.build({})["schemas"]

    def converted(node: Schema) -> Schema:
        """From OpenAPI 3.0, in which `nullable` is a keyword and `allOf` wraps a reference."""
        node = dict(node)
        for wrapped in node.pop("allOf", []):
            node = wrapped | node
        if reference := node.pop("$ref", None):
            node = components[reference.rpartition("/")[2]] | node
        if "properties" in node:
            node["properties"] = {name: converted(p) for name, p in node["properties"].items()}
            if is_input:
                node["additionalProperties"] = False
        for keyword in ("items", "additionalProperties"):
            if isinstance(node.get(keyword), dict):
                node[keyword] = converted(node[keyword])
        if node.get("nullable") and "oneOf" in node:
            node["oneOf"] = [*node["oneOf"], {"type": "null"}]
        if node.get("nullable") and "type" in node:
            node["type"] = [node["type"], "null"]
        return {keyword: value for keyword, value in node.items() if keyword not in _OPENAPI_ONLY}

    return converted(
        {keyword: value for keyword, value in root.items() if keyword != "description"}
    )
