"""The format of an archive: a table's rows, a bounded number at a time.

In format 1 a chunk is a MessagePack map from each column's name to its values, compressed with
zlib. A UUID is its 16 bytes, and jsonb is the text that PostgreSQL gives, so no number is rounded.
A column that was added after the chunk was written gets its default.
"""

import json
import zlib
from collections.abc import Generator, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar
from uuid import UUID

import msgspec
from django.db import connection, models
from django.db.models import Count, Expression, F, Func, Max, Model, QuerySet, Sum, Value
from django.db.models.functions import Cast, Coalesce
from psycopg import sql

M = TypeVar("M", bound=Model)
Field = models.Field[Any, Any]
Columns = dict[str, list[Any]]

FORMAT = 1
CHUNK_BYTES = 1024 * 1024  # before compression; the row that passes it is a chunk's last
_ROW_BYTES = 200  # for the columns whose size is not asked
_FETCH_BYTES = 8 * CHUNK_BYTES
_SIZED = (models.TextField, models.BinaryField, models.JSONField)
_ENCODER = msgspec.msgpack.Encoder(uuid_format="bytes")


class UnknownFormat(Exception):
    """A later release wrote the archive."""


class _Bytes(Func):
    function, output_field = "octet_length", models.IntegerField()


@dataclass(frozen=True)
class Extent:
    rows: int
    size: int
    largest: int


def extent_of(rows: QuerySet[Any]) -> Extent:
    size = _size(rows.model)
    found = rows.aggregate(count=Count("*"), total=Sum(size), largest=Max(size))
    return Extent(found["count"], found["total"] or 0, found["largest"] or _ROW_BYTES)


def cut(rows: QuerySet[Any]) -> Generator[Columns]:
    """It reads so few rows at a time that the largest of them would still fit in memory."""
    fields = fields_of(rows.model)
    names = [field.attname for field in fields]
    values = rows.values_list(_size(rows.model), *map(_exact, fields))
    batch, filled = [], 0
    for size, *row in values.iterator(max(1, _FETCH_BYTES // extent_of(rows).largest)):
        batch.append(row)
        if (filled := filled + size) >= CHUNK_BYTES:
            yield _by_column(names, batch)
            batch, filled = [], 0
    if batch:
        yield _by_column(names, batch)


def encode(columns: Columns) -> bytes:
    return zlib.compress(_ENCODER.encode(columns))


def decode(model: type[Model], format: int, body: bytes | memoryview) -> Columns:
    """The columns that the table has today, but for new ones that PostgreSQL fills by itself."""
    if format != FORMAT:
        raise UnknownFormat(format)
    stored: Columns = msgspec.msgpack.decode(zlib.decompress(body))
    count = len(stored["thread_id"])
    columns = {}
    for field in fields_of(model):
        if field.attname not in stored:
            if field.db_default is models.NOT_PROVIDED:
                columns[field.attname] = [_default(field) for _row in range(count)]
        elif field.db_type(connection) == "uuid":
            columns[field.attname] = [raw and UUID(bytes=raw) for raw in stored[field.attname]]
        else:
            columns[field.attname] = stored[field.attname]
    return columns


def insert(model: type[Model], columns: Columns) -> None:
    """By COPY, which takes jsonb as the text that it was, and is several times quicker."""
    names = [field.column or "" for field in fields_of(model) if field.attname in columns]
    statement = sql.SQL("COPY {} ({}) FROM STDIN").format(
        sql.Identifier(model._meta.db_table), sql.SQL(", ").join(map(sql.Identifier, names))
    )
    with (
        connection.cursor() as cursor,
        connection.wrap_database_errors,
        cursor.copy(statement.as_string()) as copy,
    ):
        for row in zip(*columns.values(), strict=True):
            copy.write_row(row)


def instances(model: type[M], columns: Columns) -> Iterator[M]:
    """For reading only: their rows are not in the table."""
    parsed = {field.attname for field in fields_of(model) if isinstance(field, models.JSONField)}
    for row in zip(*columns.values(), strict=True):
        values = dict(zip(columns, row, strict=True))
        yield model(**values | {n: json.loads(values[n]) for n in parsed if values.get(n)})


def fields_of(model: type[Model]) -> list[Field]:
    return [field for field in model._meta.concrete_fields if not field.generated]


def _by_column(names: list[str], rows: list[list[Any]]) -> Columns:
    """Like values then stand together, and compress far better."""
    return dict(zip(names, map(list, zip(*rows, strict=True)), strict=True))


def _exact(field: Field) -> F | Cast:
    is_json = isinstance(field, models.JSONField)
    return Cast(field.attname, models.TextField()) if is_json else F(field.attname)


def _default(field: Field) -> Any:
    value = field.get_default()
    return json.dumps(value) if isinstance(field, models.JSONField) and value is not None else value


def _size(model: type[Model]) -> Expression:
    size: Any = Value(_ROW_BYTES)
    for field in fields_of(model):
        if isinstance(field, _SIZED):
            size += Coalesce(_Bytes(_exact(field)), 0)
    return size  # type: ignore[no-any-return]
