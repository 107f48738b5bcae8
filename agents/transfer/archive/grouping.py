"""Reads rows together with their children, holding few of them at a time."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing
from itertools import groupby, islice
from operator import attrgetter
from typing import Any
from uuid import UUID

from django.contrib.postgres.fields import ArrayField
from django.db.models import F, Func, IntegerField, QuerySet, UUIDField, Value

FETCHED = 50  # A row may have megabytes.


def with_children(
    parents: QuerySet[Any], link: str, *children: QuerySet[Any]
) -> Iterator[tuple[Any, ...]]:
    """Each parent, with an iterator for each kind of child. They share a query for many parents."""
    with _reading(parents) as reading:
        while batch := list(islice(reading, FETCHED)):
            ids = [parent.id for parent in batch]
            among = Value(ids, ArrayField(UUIDField()))
            place = Func(among, F(link), function="array_position", output_field=IntegerField())
            with ExitStack() as stack:
                groups = []
                for kind in children:
                    rows = kind.filter(**{f"{link}__in": ids}).order_by(place, *kind.query.order_by)
                    groups.append(Groups(stack.enter_context(_reading(rows)), attrgetter(link)))
                for parent in batch:
                    yield parent, *(group.of(parent.id) for group in groups)


def _reading(rows: QuerySet[Any]) -> closing[Any]:
    """Left open by an error, a cursor would be closed in some later transaction, and fail it."""
    iterator: Any = rows.iterator(FETCHED)
    return closing(iterator)


class Groups:
    """Rows that stand together by a key. Ask for the keys in their order, and read each group."""

    def __init__(self, rows: Iterable[Any], key: Callable[[Any], UUID]) -> None:
        self._groups = groupby(rows, key)
        self._next: tuple[UUID | None, Iterable[Any]] | None = None

    def of(self, key: UUID) -> Iterable[Any]:
        self._next = self._next or next(self._groups, (None, ()))
        found, group = self._next
        if found != key:
            return ()
        self._next = None
        return group
