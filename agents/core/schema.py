"""The OpenAPI schema as it is served."""

from functools import lru_cache
from typing import Any

from django.utils.translation import get_language
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.openapi import AutoSchema

from agents.core.fields import Strict

_HEADERS_OF_A_REFUSAL = {
    "Retry-After": {"description": "With 429 and 503: seconds.", "schema": {"type": "integer"}}
}


class RouteSchema(AutoSchema):
    """Adds what holds for every route, and what no serializer's fields tell."""

    def get_operation(self, *args: Any, **kwargs: Any) -> Any:
        operation = super().get_operation(*args, **kwargs)
        if operation and (refusal := operation["responses"].get("default")):
            refusal["headers"] = _HEADERS_OF_A_REFUSAL
        return operation

    def _map_basic_serializer(self, serializer: Any, direction: Any) -> Any:
        shape = super()._map_basic_serializer(serializer, direction)  # type: ignore[no-untyped-call]
        if isinstance(serializer, Strict) and serializer.is_closed:
            shape["additionalProperties"] = False
        return shape


class RememberedSchema(SchemaGenerator):
    """Anyone may ask for the schema, and making it takes about half a second."""

    def get_schema(self, request: Any = None, public: bool = False) -> Any:
        return _schema(get_language())


@lru_cache(maxsize=4)
def _schema(_language: str) -> Any:
    return SchemaGenerator().get_schema(public=True)  # type: ignore[no-untyped-call]
