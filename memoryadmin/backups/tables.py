"""Rows out of the database and back in, as the text of PostgreSQL's COPY. Needs a transaction."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from django.db import connection
from psycopg import sql

from agents.recall import vectors
from agents.recall.models import NO_SPACE
from memoryadmin.backups.container import Backup, Writer
from memoryadmin.backups.manifest import Table
from memoryadmin.launcher.errors import LaunchError

_BLOCK = 256 * 1024
_PASSAGES, _EMBEDDING = "recall_passage", "embedding"
# A server's own settings must neither change how values are written nor cut the work short.
_SETTINGS = """
    SET LOCAL DateStyle = ISO; SET LOCAL IntervalStyle = postgres; SET LOCAL extra_float_digits = 3;
    SET LOCAL statement_timeout = 0; SET LOCAL idle_in_transaction_session_timeout = 0;
    SET LOCAL row_security = off
"""
_COLUMNS = """
    SELECT attname, format_type(atttypid, atttypmod),
        pg_sequence_last_value(pg_get_serial_sequence(attrelid::regclass::text, attname))
    FROM pg_attribute
    WHERE attrelid = to_regclass(quote_ident(%s)) AND attnum > 0 AND NOT attisdropped
        AND attgenerated = ''
    ORDER BY attnum
"""
# How to drop and to make again each foreign key, and each index that no constraint needs.
_COSTLY = """
    SELECT format('ALTER TABLE %%s DROP CONSTRAINT %%I', conrelid::regclass, conname),
        format('ALTER TABLE %%s ADD CONSTRAINT %%I %%s',
            conrelid::regclass, conname, pg_get_constraintdef(oid))
    FROM pg_constraint WHERE contype = 'f' AND conrelid = ANY(%(tables)s::regclass[])
    UNION ALL
    SELECT format('DROP INDEX %%s', indexrelid::regclass), pg_get_indexdef(indexrelid)
    FROM pg_index WHERE indrelid = ANY(%(tables)s::regclass[])
        AND NOT EXISTS (SELECT FROM pg_constraint WHERE conindid = indexrelid)
"""


def query(statement: str, values: Any = None) -> list[Any]:
    with connection.cursor() as cursor:
        cursor.execute(statement, values)
        return cursor.fetchall() if cursor.description else []


def quoted(names: Iterable[str]) -> str:
    return sql.SQL(", ").join(map(sql.Identifier, names)).as_string()


def configure() -> None:
    query(_SETTINGS)
    if query("SELECT current_setting('transaction_timeout', true)")[0][0]:  # from PostgreSQL 17
        query("SET LOCAL transaction_timeout = 0")


def dump(name: str, writer: Writer) -> Table:
    described = query(_COLUMNS, [name])
    columns = {column: type for column, type, _last in described}
    counters = {column: last for column, _type, last in described if last is not None}
    with connection.cursor() as cursor, connection.wrap_database_errors:
        with cursor.copy(f"COPY {quoted([name])} ({quoted(columns)}) TO STDOUT") as rows:
            part = writer.add(f"tables/{name}.tsv", _in_blocks(rows))
        return Table(name, columns, counters, cursor.rowcount, part)


def load(backup: Backup, names: Sequence[str]) -> None:
    """Fills the tables with these names, which the backup's migrations have just made."""
    tables = backup.manifest.tables
    if strangers := set(names) ^ {table.name for table in tables}:
        raise _unfit(min(strangers))
    with _checked_afterwards(names):
        for table in tables:
            with _room_for_embeddings(table):
                _fill(table, backup.read(table.part))


def _fill(table: Table, blocks: Iterable[bytes]) -> None:
    made = {column: type for column, type, _last in query(_COLUMNS, [table.name])}
    # With its version and its schema, pgvector's type goes by other names.
    if made | {_EMBEDDING: ""} != table.columns | {_EMBEDDING: ""}:
        raise _unfit(table.name)
    name = quoted([table.name])
    query(f"DELETE FROM {name}")  # what migrations put there
    with (
        connection.cursor() as cursor,
        connection.wrap_database_errors,
        cursor.copy(f"COPY {name} ({quoted(table.columns)}) FROM STDIN") as rows,
    ):
        for block in blocks:
            rows.write(block)
    for column, last in table.counters.items():
        query("SELECT setval(pg_get_serial_sequence(%s, %s), %s)", [name, column, last])


@contextmanager
def _checked_afterwards(names: Sequence[str]) -> Iterator[None]:
    """Building an index or checking a key once is far quicker than doing so for each row."""
    costly = query(_COSTLY, {"tables": [quoted([name]) for name in names]})
    query(";".join(drop for drop, _make in costly))
    yield
    connection.check_constraints()
    query(";".join(make for _drop, make in reversed(costly)))


@contextmanager
def _room_for_embeddings(table: Table) -> Iterator[None]:
    """Without pgvector they are left out, and are made again if it comes later."""
    are_left_out = table.name == _PASSAGES and _EMBEDDING in table.columns and not _has_vectors()
    if are_left_out:
        query(f"ALTER TABLE {_PASSAGES} ADD {_EMBEDDING} text")
    yield
    if are_left_out:
        query(f"ALTER TABLE {_PASSAGES} DROP {_EMBEDDING}")
        query(f"UPDATE {_PASSAGES} SET space = %s WHERE space <> %s", [NO_SPACE, NO_SPACE])


def _has_vectors() -> bool:
    vectors.install()
    return vectors.is_installed()


def _in_blocks(rows: Iterable[Any]) -> Iterator[bytes]:
    block = bytearray()
    for row in rows:
        block += row
        if len(block) >= _BLOCK:
            yield bytes(block)
            block.clear()
    yield bytes(block)


def _unfit(table: str) -> LaunchError:
    return LaunchError(
        f"The backup's table {table!r} is not as its migrations make it. "
        "It was altered by hand, or by a changed copy of memoryadmin."
    )
