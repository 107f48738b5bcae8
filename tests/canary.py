"""Looks for a word everywhere that it could be kept. Each search returns the places that hold it.

Nothing here knows the schema, so a new table, column or file is covered without a change.
"""

import base64
import bz2
import lzma
import os
import re
import zlib
from contextlib import suppress
from pathlib import Path

import psycopg
from django.db import connection
from psycopg import sql
from redis import Redis

# One lower-case word with no ending to stem, so that a search index holds it unchanged.
CANARY = "zqxcanaryjk"

_BASE64 = re.compile(rb"[A-Za-z0-9+/_-]{12,}")
# How each kind of stream begins, and its reader. A stream may follow a header, or another stream.
_STREAMS = [
    (
        re.compile(rb"\x78[\x01\x5e\x9c\xda]|\x1f\x8b\x08"),
        lambda: zlib.decompressobj(wbits=32 + 15),
    ),
    (re.compile(rb"\xfd7zXZ\x00|\x5d\x00\x00"), lzma.LZMADecompressor),
    (re.compile(rb"BZh[1-9]1AY&SY"), bz2.BZ2Decompressor),
]
_TABLES = """
    SELECT nspname, relname, array_agg(attname ORDER BY attnum),
           array_agg(atttypid = 'bytea'::regtype ORDER BY attnum)
    FROM pg_attribute
    JOIN pg_class ON pg_class.oid = attrelid
    JOIN pg_namespace ON pg_namespace.oid = relnamespace
    WHERE relkind IN ('r', 'm') AND attnum > 0 AND NOT attisdropped
      AND nspname NOT IN ('pg_catalog', 'information_schema')
    GROUP BY nspname, relname
"""


def in_instance(instance, word=CANARY):
    """Everything that a `tests.running.Instance` keeps, and what it has printed."""
    services = instance.services()
    return {
        *in_tables(word, url=services["DATABASE_URL"]),
        *in_redis(services["REDIS_URL"], word),
        *in_files(instance.home, word),
        *(["stderr"] if holds(instance.log, word) else []),
    }


def in_tables(word=CANARY, *, url=None):
    """As `table.column`. With no `url`, the test's own database, uncommitted rows included."""
    if url is None:
        connection.ensure_connection()
        return _in_tables(connection.connection, word)
    with psycopg.connect(url, autocommit=True) as database:
        return _in_tables(database, word)


def in_files(folder, word=CANARY):
    """Names and contents. PostgreSQL's data files keep dead rows for a time, and are left out."""
    found = set()
    for parent, folders, files in os.walk(folder):
        if "PG_VERSION" in files:
            folders[:] = [name for name in folders if name == "log"]
            continue
        for path in (Path(parent, name) for name in files):
            with suppress(FileNotFoundError):
                if holds(str(path), word) or (path.is_file() and holds(path.read_bytes(), word)):
                    found.add(f"file {path.relative_to(folder)}")
    return found


def in_redis(url, word=CANARY):
    with Redis.from_url(url) as redis:
        keys = [key for key in redis.scan_iter() if holds(key + _contents(redis, key), word)]
    return {f"redis {key.decode(errors='replace')}" for key in keys}


def holds(data, word=CANARY, depth=3):
    """In any case, and inside hex, base64, zlib, gzip, lzma or bz2, nested in any order."""
    data = data.encode() if isinstance(data, str) else bytes(data)
    forms = [word.encode(), word.encode("utf-16-le"), word.encode().hex().encode()]
    if any(form in data.lower() for form in forms):
        return True
    return depth > 0 and any(holds(inner, word, depth - 1) for inner in _unpacked(data))


def _unpacked(data):
    for beginning, reader in _STREAMS:
        for found in beginning.finditer(data):
            with suppress(zlib.error, lzma.LZMAError, OSError):
                yield reader().decompress(memoryview(data)[found.start() :])
    for run in set(_BASE64.findall(data)):
        with suppress(ValueError):
            yield base64.urlsafe_b64decode(run + b"==")


def _in_tables(database, word):
    found = set()
    for schema, table, columns, are_binary in database.execute(_TABLES).fetchall():
        casts = sql.SQL(", ").join(
            sql.SQL("{}::bytea" if is_binary else "{}::text").format(sql.Identifier(column))
            for column, is_binary in zip(columns, are_binary, strict=True)
        )
        query = sql.SQL("SELECT {} FROM {}").format(casts, sql.Identifier(schema, table))
        cells = {cell for row in database.execute(query) for cell in zip(columns, row, strict=True)}
        found |= {f"{table}.{column}" for column, value in cells if value and holds(value, word)}
    return found


def _contents(redis, key):
    readers = {
        b"none": [],
        b"string": ["GET", key],
        b"list": ["LRANGE", key, 0, -1],
        b"set": ["SMEMBERS", key],
        b"zset": ["ZRANGE", key, 0, -1],
        b"hash": ["HGETALL", key],
        b"stream": ["XRANGE", key, "-", "+"],
    }
    command = readers[redis.type(key)]
    return _flat(redis.execute_command(*command)) if command else b""


def _flat(value):
    if isinstance(value, dict):
        value = list(value.items())
    if isinstance(value, list | tuple | set):
        return b" ".join(map(_flat, value))
    return b" " + value if isinstance(value, bytes) else b""
