"""Filters for long lists, where PostgreSQL can't tell how many rows will pass.

To fill a page it either walks the list in order, which is quick if many pass, or collects all
that do from an index, which is quick if few do. A wrong guess reads the whole table.
"""

from typing import Any, TypeVar

from django.contrib.postgres.expressions import ArraySubquery
from django.db import connection
from django.db.models import BooleanField, F, Func, Model, Q, QuerySet, Subquery, Value
from django.db.models.functions import Coalesce
from django.db.models.lookups import IsNull

M = TypeVar("M", bound=Model)

_SAMPLE = 1_000
_OFTEN = 5  # At this rate a page of 50 takes a walk of 10,000 rows.


def sift(rows: QuerySet[M], test: Q, *, passing: QuerySet[Any, Any] | None = None) -> QuerySet[M]:
    """`rows.filter(test)`, by the way that suits the first of the rows. It makes one query.

    `passing` gives the ids of all that pass, if `test` itself can't find them by an index.
    """
    if _passes_often(rows, test):
        # Wrapped, it is hidden from the indexes, and is taken to pass half of the rows.
        return rows.filter(Coalesce(test, False, output_field=BooleanField()))
    ids = rows.filter(test).values("id") if passing is None else passing
    return rows.filter(among(ids.order_by()))


def among(ids: QuerySet[Any, Any]) -> Func:
    """Like `id__in`, but all the ids are collected first."""
    return Func(
        F("id"),
        ArraySubquery(ids),
        template="%(expressions)s)",
        arg_joiner=" = ANY(",
        output_field=BooleanField(),
    )


def has_any(related: QuerySet[Any]) -> Q:
    """Like `Exists`, but asked row by row. That may be answered for the whole table at once."""
    return Q(IsNull(Subquery(related.order_by().values(one=Value(1))[:1]), False))


def _passes_often(rows: QuerySet[Any], test: Q) -> bool:
    sample, values = rows.values(passes=test)[:_SAMPLE].query.sql_with_params()
    passed = f"SELECT FROM ({sample}) sample WHERE passes LIMIT {_OFTEN}"
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT count(*) FROM ({passed}) passed", values)
        return bool(cursor.fetchone()[0] == _OFTEN)
