"""The column of embeddings. A database without pgvector has none, and is searched by keyword."""

from collections.abc import Iterable
from functools import cache

from django.db import DatabaseError, connection, transaction

from agents.core import prepared

_HAS_COLUMN = """
    SELECT FROM pg_attribute
    WHERE attrelid = 'recall_passage'::regclass AND attname = 'embedding' AND NOT attisdropped
"""


def install() -> None:
    """Adds the column if it can. `prepare` tries at every start, since pgvector may come later."""
    is_installed.cache_clear()
    if prepared.run(_HAS_COLUMN):
        return
    try:
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("CREATE EXTENSION IF NOT EXISTS vector")
            # It has no fixed size, so that the model can change. MAIN keeps it in its row.
            cursor.execute("ALTER TABLE recall_passage ADD IF NOT EXISTS embedding halfvec")
            cursor.execute("ALTER TABLE recall_passage ALTER embedding SET STORAGE MAIN")
    except DatabaseError:
        return  # It is missing, older than 0.7 or not ours to create. `status/` says so.


@cache
def is_installed() -> bool:
    return bool(prepared.run(_HAS_COLUMN))


def literal(vector: Iterable[float]) -> str:
    """A value for `%s::halfvec`."""
    return "[" + ",".join(f"{number:.5g}" for number in vector) + "]"
