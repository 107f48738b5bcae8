"""The OpenAPI schema as it is served."""

from functools import lru_cache
from typing import Any

from django.utils.translation import get_language
from drf_spectacular.generators import SchemaGenerator


class RememberedSchema(SchemaGenerator):
    """Anyone may ask for the schema, and making it takes about half a second."""

    def get_schema(self, request: Any = None, public: bool = False) -> Any:
        return _schema(get_language())


@lru_cache(maxsize=4)
def _schema(_language: str) -> Any:
    return SchemaGenerator().get_schema(public=True)  # type: ignore[no-untyped-call]
