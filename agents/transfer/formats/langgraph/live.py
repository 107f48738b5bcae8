"""Copies of databases that are in use, for the command to import. Neither is written to."""

import sqlite3
from contextlib import closing
from pathlib import Path
from typing import IO, Any

import psycopg
from psycopg import sql
from psycopg.conninfo import conninfo_to_dict

from agents.core.errors import Invalid
from agents.transfer.formats.langgraph import dump, tables

_CONNECT_SECONDS = 10
_SETTINGS = """
    SET LOCAL search_path = pg_catalog; SET LOCAL DateStyle = ISO; SET LOCAL TimeZone = UTC;
    SET LOCAL bytea_output = hex; SET LOCAL statement_timeout = 0; SET LOCAL lock_timeout = '60s';
    SET LOCAL row_security = off
"""
_TABLES = """
    SELECT nspname, relname, array_agg(attname::text ORDER BY attnum)
    FROM pg_class c
    JOIN pg_namespace n ON n.oid = relnamespace
    JOIN pg_attribute ON attrelid = c.oid AND attnum > 0 AND NOT attisdropped
    WHERE relname = ANY(%s) AND relkind IN ('r', 'p') AND relpersistence <> 't'
        AND NOT relispartition AND has_schema_privilege(n.oid, 'USAGE')
    GROUP BY 1, 2 ORDER BY 1, 2
"""


def is_database_url(text: str) -> bool:
    return text.startswith(("postgresql://", "postgres://"))


def dump_database(url: str, out: IO[bytes]) -> None:
    """LangGraph's tables as of one moment, in the shape of a plain dump."""
    try:
        given: dict[str, Any] = {"connect_timeout": _CONNECT_SECONDS, **conninfo_to_dict(url)}
    except (psycopg.Error, ValueError):  # Its message quotes the address.
        raise _bad_address() from None
    if "@" in f"{given.get('host')}{given.get('port')}{given.get('dbname')}":
        raise _bad_address()  # A part of the password was taken for these, which errors name.
    try:
        with psycopg.connect(**given | {"client_encoding": "UTF8"}) as connection:
            connection.read_only = True
            connection.isolation_level = psycopg.IsolationLevel.REPEATABLE_READ
            _copy_tables(connection, out)
    except psycopg.Error as error:
        reason = str(error).strip().partition("\n")[0]
        if password := given.get("password"):
            reason = reason.replace(password, "…")
        raise Invalid(f"The database can't be read: {reason}") from None


def has_log(path: Path) -> bool:
    """Whether it is a SQLite file that is in use, or was not closed."""
    real = path.resolve()
    return any(real.with_name(real.name + end).exists() for end in ("-wal", "-journal"))


def snapshot_sqlite(path: Path, out_path: Path) -> None:
    """With the latest steps, which a running agent's file has only in its -wal."""
    try:
        with (
            closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as source,
            closing(sqlite3.connect(out_path)) as copy,
        ):
            source.backup(copy)
            copy.execute("PRAGMA journal_mode = DELETE")
    except sqlite3.Error as error:
        raise Invalid(f"The SQLite file can't be read: {error}") from None


def _copy_tables(connection: psycopg.Connection[Any], out: IO[bytes]) -> None:
    connection.execute(_SETTINGS)
    out.write(f"{dump.OPENING}\n".encode())
    for schema, name, columns in connection.execute(_TABLES, [list(tables.TABLES)]).fetchall():
        if table := tables.recognise(name, columns):
            source = sql.Identifier(schema, name)
            wanted = sql.SQL(", ").join(map(sql.Identifier, filter(table.has, columns)))
            heading = sql.SQL("COPY {} ({}) FROM stdin;\n").format(source, wanted)
            out.write(heading.as_bytes(connection))
            query = sql.SQL("COPY (SELECT {} FROM {}) TO STDOUT").format(wanted, source)
            with connection.cursor().copy(query) as rows:
                for block in rows:
                    out.write(block)
            out.write(b"\\.\n")
    out.write(f"{dump.CLOSING}\n".encode())


def _bad_address() -> Invalid:
    return Invalid(
        "Write the address as postgresql://USER:PASSWORD@HOST:5432/DATABASE. "
        "In the password, write @ as %40, / as %2F and % as %25."
    )
