"""Between a table's rows and an archive's, which share the names of their attributes."""

from functools import cache
from typing import Any, TypeVar

from django.db.models import Model
from msgspec import Struct

R = TypeVar("R", bound=Struct)
M = TypeVar("M", bound=Model)


def row_of(type: type[R], stored: object, /, **given: Any) -> R:
    taken = {name: getattr(stored, name) for name in type.__struct_fields__ if name not in given}
    return type(**taken, **given)


def model_of(model: type[M], row: Struct, /, **given: Any) -> M:
    """Unsaved. An id in the row is the archive's, and the caller gives ours in its place."""
    shared = _columns(model).intersection(row.__struct_fields__)
    return model(**{name: getattr(row, name) for name in shared} | given)


@cache
def _columns(model: type[Model]) -> frozenset[str]:
    return frozenset(column.attname for column in model._meta.concrete_fields)
