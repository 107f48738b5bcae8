"""The numbers beside lists."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from django.core.exceptions import EmptyResultSet
from django.db import connection
from django.db.models import Model, QuerySet

COUNT_CAP = 1_000  # Counting further would make every page slower as the workspace grows.


def capped_count(rows: QuerySet[Model]) -> int:
    return capped_counts({"rows": rows})["rows"]


def capped_counts(lists: Mapping[str, QuerySet[Any]], cap: int | None = None) -> dict[str, int]:
    """In one statement, since every page has a dozen of them."""
    queries, cap = {}, cap or COUNT_CAP
    for name, rows in lists.items():
        with suppress(EmptyResultSet):
            queries[name] = rows.order_by().values("id")[:cap].query.sql_with_params()
    counts = ", ".join(f"(SELECT count(*) FROM ({sql}) capped)" for sql, _ in queries.values())
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT {counts}", [v for _, values in queries.values() for v in values])
        return dict.fromkeys(lists, 0) | dict(zip(queries, cursor.fetchone(), strict=True))
