"""Prepared statements, for the few that every step of an agent runs.

The ORM takes several times longer to build such a statement than PostgreSQL takes to run it, and
has it planned anew each time. These run on Django's connection, in its transaction. psycopg
discards them all at a rollback, so a busy path must not end in one.
"""

import json
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any, NamedTuple, TypeVar
from uuid import UUID

import psycopg
from django.db import DEFAULT_DB_ALIAS, connections
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import AutoField, Field, JSONField, Model

M = TypeVar("M", bound=Model)


class Change(NamedTuple):
    statement: str
    values: Sequence[Any]


def run(statement: str, values: Sequence[Any] = ()) -> list[Any]:
    """`statement` is a constant, or one of a few."""
    return _execute(statement, values, prepare=True)


def run_in_bulk(statement: str, values: Sequence[Any]) -> list[Any]:
    """For megabytes of `bytea`. It is planned for its values, since they decide its size."""
    return _execute(statement, values, prepare=False, binary=True)


def _execute(statement: str, values: Sequence[Any], **options: bool) -> list[Any]:
    database = _connected()
    with database.wrap_database_errors:
        cursor = psycopg.Cursor(database.connection).execute(statement, values, **options)
        return cursor.fetchall() if cursor.rownumber is not None else []


def _connected() -> BaseDatabaseWrapper:
    database = connections[DEFAULT_DB_ALIAS]
    database.close_if_health_check_failed()
    if database.connection is None:
        database.ensure_connection()
    database.validate_no_broken_transaction()
    return database


def array(items: Iterable[bytes | str | int | UUID | None]) -> str:
    """A value for `%s::bytea[]` and the like. psycopg takes ten times as long over a list."""
    return "{" + ",".join(map(_element, items)) + "}"


def _element(item: bytes | str | int | UUID | None) -> str:
    if isinstance(item, bytes):
        return rf'"\\x{item.hex()}"'
    if isinstance(item, str):
        return '"' + item.replace("\\", "\\\\").replace('"', '\\"') + '"'
    return "NULL" if item is None else str(item)


@cache
def columns(model: type[Model], table: str) -> str:
    return ", ".join(f"{table}.{field.column}" for field in _fields(model))


def instance(model: type[M], row: Sequence[Any]) -> M:
    """From the values of `columns`."""
    fields = _fields(model)
    values = [
        json.loads(value) if value and isinstance(field, JSONField) else value
        for field, value in zip(fields, row, strict=True)
    ]
    return model.from_db(DEFAULT_DB_ALIAS, [field.attname for field in fields], values)


def insertion(row: Model) -> Change:
    database = connections[DEFAULT_DB_ALIAS]
    values = []
    for field in _given_fields(type(row)):
        value = getattr(row, field.attname)
        is_json = isinstance(field, JSONField)
        values.append(field.get_db_prep_save(value, database) if is_json else value)
    row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS
    return Change(_insert_statement(type(row)), values)


def copy_in(rows: Sequence[Model]) -> None:
    """Many rows of one table. `bulk_create` spends longer on their SQL than PostgreSQL on them."""
    model, database = type(rows[0]), _connected()
    names = ", ".join(field.column or "" for field in _given_fields(model))
    with (
        database.wrap_database_errors,
        psycopg.Cursor(database.connection) as cursor,
        cursor.copy(f"COPY {model._meta.db_table} ({names}) FROM STDIN") as copy,
    ):
        for row in rows:
            copy.write_row(insertion(row).values)


def apply(*changes: Change) -> None:
    """As one statement. So none sees what another writes, and no two may write the same row."""
    if changes:
        parts = ", ".join(f"_{n} AS ({change.statement})" for n, change in enumerate(changes))
        run(f"WITH {parts} SELECT", [value for change in changes for value in change.values])


@cache
def _insert_statement(model: type[Model]) -> str:
    names = [field.column or "" for field in _given_fields(model)]
    places = ", ".join(["%s"] * len(names))
    return f"INSERT INTO {model._meta.db_table} ({', '.join(names)}) VALUES ({places})"


@cache
def _fields(model: type[Model]) -> list[Field[Any, Any]]:
    return [field for field in model._meta.concrete_fields if not field.generated]


@cache
def _given_fields(model: type[Model]) -> list[Field[Any, Any]]:
    return [field for field in _fields(model) if not isinstance(field, AutoField)]
