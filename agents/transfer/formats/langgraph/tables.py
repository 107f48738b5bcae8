"""LangGraph's tables, whatever their version, gathered on the disk to be read thread by thread."""

import sqlite3
from collections.abc import Collection, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

from django.utils.translation import gettext_noop

from agents.core import limits
from agents.transfer.files import packing
from agents.transfer.notes import Level, Note, Place

BOOKKEEPING = ("checkpoint_migrations", "store_migrations", "vector_migrations")

_OTHER_TABLE = gettext_noop("This table holds neither checkpoints nor store items.")
_ROW_OVERHEAD = 100
_SCHEMA = """
    PRAGMA journal_mode = OFF;
    CREATE TABLE checkpoints (
        database, unit, number, thread_id, checkpoint_ns, checkpoint_id, parent_checkpoint_id,
        type, metadata, checkpoint
    );
    CREATE TABLE blobs (
        database, unit, number, thread_id, checkpoint_ns, channel, version, type, blob
    );
    CREATE TABLE writes (
        database, unit, number, thread_id, checkpoint_ns, checkpoint_id, task_id, task_path, idx,
        channel, type, blob
    );
    CREATE TABLE store (
        database, unit, number, prefix, key, created_at, updated_at, expires_at, ttl_minutes, value
    );
    CREATE TABLE spoiled (database, thread_id, PRIMARY KEY (database, thread_id));
    CREATE INDEX by_id ON checkpoints (database, thread_id, checkpoint_id, checkpoint_ns);
    CREATE INDEX by_version ON blobs (database, thread_id, checkpoint_ns, channel, version);
    CREATE INDEX by_checkpoint ON writes (database, thread_id, checkpoint_ns, checkpoint_id);
"""
_FORMER_NAMES = {"thread_ts": "checkpoint_id", "parent_ts": "parent_checkpoint_id"}
_PAYLOADS = ("checkpoint", "metadata", "blob", "value")


@dataclass(frozen=True)
class Table:
    """Columns that some version lacks are optional, and then empty."""

    name: str
    required: tuple[str, ...]
    optional: tuple[str, ...]

    def name_of(self, column: str) -> str:
        is_payload = column == "value" and self.name == "writes"
        return "blob" if is_payload else _FORMER_NAMES.get(column, column)

    def has(self, column: str) -> bool:
        return self.name_of(column) in self.required + self.optional


_WRITES = Table(
    "writes",
    ("thread_id", "checkpoint_id", "task_id", "idx", "channel", "blob"),
    ("checkpoint_ns", "task_path", "type"),
)
TABLES = {
    "checkpoints": Table(
        "checkpoints",
        ("thread_id", "checkpoint"),
        ("checkpoint_ns", "checkpoint_id", "parent_checkpoint_id", "type", "metadata"),
    ),
    "checkpoint_blobs": Table(
        "blobs", ("thread_id", "channel", "type", "blob"), ("checkpoint_ns", "version")
    ),
    "checkpoint_writes": _WRITES,
    "writes": _WRITES,
    "store": Table(
        "store",
        ("prefix", "key", "value"),
        ("created_at", "updated_at", "expires_at", "ttl_minutes"),
    ),
}


def recognise(name: str, columns: Collection[str]) -> Table | None:
    """Another program's table may have the same name."""
    table = TABLES.get(name)
    return table if table and set(map(table.name_of, columns)) >= set(table.required) else None


def other_table(name: str) -> Iterator[Note]:
    if name not in BOOKKEEPING:
        yield Note("other_table", _OTHER_TABLE, level=Level.NOTICE, value=name)


def place_of(row: sqlite3.Row) -> Place:
    return Place(row["unit"], row["number"])


class ThreadKey(NamedTuple):
    database: str  # A dump may have several schemas, and each its own thread "1".
    name: str


class Spool:
    """Payloads are bytes, and every other column is text."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection, self._size = connection, 0
        connection.row_factory = sqlite3.Row
        connection.executescript(_SCHEMA)
        self.has_tables = False

    def add(self, table: Table, database: str, place: Place, row: Mapping[str, object]) -> None:
        given = {table.name_of(column): value for column, value in row.items()}
        columns = table.required + table.optional
        values = [(_bytes if name in _PAYLOADS else _text)(given.get(name)) for name in columns]
        self._size += _ROW_OVERHEAD + sum(map(len, values))
        if self._size > limits.IMPORT_UNPACKED_BYTES:
            raise packing.too_large()
        self._run(
            f"INSERT INTO {table.name} (database, unit, number, {', '.join(columns)}) "
            f"VALUES (?, ?, ?{', ?' * len(columns)})",
            *(database, str(place.unit), place.number, *values),
        )

    def spoil(self, thread: ThreadKey) -> None:
        """One of its rows is lost, and nothing tells which of its states lack a part."""
        self._run("INSERT OR IGNORE INTO spoiled VALUES (?, ?)", *thread)

    def is_spoiled(self, thread: ThreadKey) -> bool:
        found = self._run("SELECT 1 FROM spoiled WHERE database = ? AND thread_id = ?", *thread)
        return found.fetchone() is not None

    def count(self, table: str) -> int:
        return int(self._run(f"SELECT count(*) FROM {table}").fetchone()[0])

    def threads(self) -> Iterator[ThreadKey]:
        """In the order in which they began."""
        rows = self._run(
            "SELECT database, thread_id FROM checkpoints GROUP BY 1, 2 "
            "ORDER BY min(checkpoint_id), 1, 2"
        )
        return (ThreadKey(*row) for row in rows)

    def checkpoints(self, thread: ThreadKey, columns: str = "*") -> Iterator[sqlite3.Row]:
        """Their ids sort by time, which is also how LangGraph finds the latest."""
        return self._run(
            f"SELECT {columns} FROM checkpoints WHERE database = ? AND thread_id = ? "
            "ORDER BY checkpoint_id, checkpoint_ns",
            *thread,
        )

    def blob(self, thread: ThreadKey, namespace: str, channel: str, version: str) -> Any:
        """A shallow saver keeps one value for each channel, with no version."""
        return self._run(
            "SELECT type, blob FROM blobs WHERE database = ? AND thread_id = ? "
            "AND checkpoint_ns = ? AND channel = ? AND version IN (?, '')",
            *(*thread, namespace, channel, version),
        ).fetchone()

    def writes(self, thread: ThreadKey, namespace: str, checkpoint: str) -> list[sqlite3.Row]:
        return self._run(
            "SELECT * FROM writes WHERE database = ? AND thread_id = ? AND checkpoint_ns = ? "
            "AND checkpoint_id = ? ORDER BY task_path, task_id, CAST(idx AS INTEGER)",
            *(*thread, namespace, checkpoint),
        ).fetchall()

    def store(self) -> Iterator[sqlite3.Row]:
        order = self._run("SELECT rowid FROM store ORDER BY created_at, rowid")
        for (rowid,) in order:
            yield self._run("SELECT * FROM store WHERE rowid = ?", rowid).fetchone()

    def _run(self, statement: str, *values: object) -> sqlite3.Cursor:
        return self._connection.execute(statement, values)


@contextmanager
def open_spool() -> Iterator[Spool]:
    """SQLite unlinks a nameless database's file at once, so not even a crash leaves it behind."""
    with closing(sqlite3.connect("")) as connection:
        yield Spool(connection)


def _bytes(value: object) -> bytes:
    return value if isinstance(value, bytes) else _text(value).encode(errors="replace")


def _text(value: object) -> str:
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return "" if value is None else str(value)
