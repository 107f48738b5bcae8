"""The statements of every agent's step. The ORM would take longer to build them than they run."""

import json
from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any, NamedTuple
from uuid import UUID

from django.db import connection

from agents.access.actor import Actor
from agents.checkpoints.models import Checkpoint, Write
from agents.checkpoints.packing import pack
from agents.threads.models import Thread

_CHECKPOINT = [field.attname for field in Checkpoint._meta.concrete_fields]
_WRITE = [field.attname for field in Write._meta.concrete_fields]
_THREAD = [field.attname for field in Thread._meta.concrete_fields]


class Said(NamedTuple):
    fingerprint: UUID
    created_at: datetime


class Found(NamedTuple):
    thread: Thread
    subject_name: str | None


def find_thread(actor: Actor, name: str, *, lock: bool = False) -> Found | None:
    """Whoever's it is: the caller checks the subject."""
    rows = _run(
        f"""
        SELECT s.name, {_columns("t", _THREAD)} FROM threads_thread t
        LEFT JOIN access_subject s ON s.id = t.subject_id
        WHERE t.workspace_id = %s AND t.name = %s AND t.erasure_id IS NULL
        {"FOR NO KEY UPDATE OF t" if lock else ""}
        """,
        [actor.workspace_id, name],
    )
    return (
        Found(Thread.from_db(connection.alias, _THREAD, rows[0][1:]), rows[0][0]) if rows else None
    )


def set_claim(thread_id: UUID, claim: UUID) -> None:
    _run("UPDATE threads_thread SET claim = %s WHERE id = %s", [claim, thread_id])


def latest_and(thread_id: UUID, namespace: str, ids: Collection[UUID]) -> list[Checkpoint]:
    """Those of the checkpoints that are stored, and before them the namespace's latest."""
    select = f"SELECT {_columns('c', _CHECKPOINT)} FROM checkpoints_checkpoint c"
    rows = _run(
        f"""
        ({select} WHERE thread_id = %s AND namespace = %s ORDER BY position DESC, name DESC LIMIT 1)
        {f"UNION ALL {select} WHERE id = ANY(%s)" if ids else ""}
        """,
        [thread_id, namespace, *([list(ids)] if ids else [])],
    )
    found = [_checkpoint(row) for row in rows]
    return sorted(found, key=lambda c: (c.position, c.name), reverse=True)


def writes_of(thread_id: UUID, checkpoint_ids: Collection[UUID]) -> list[Write]:
    """In the order in which LangGraph applies them."""
    rows = _run(
        f"""
        SELECT {_columns("w", _WRITE)} FROM checkpoints_write w
        WHERE thread_id = %s AND checkpoint_id = ANY(%s)
        """,
        [thread_id, list(checkpoint_ids)],
    )
    writes = [Write.from_db(connection.alias, _WRITE, row) for row in rows]
    return sorted(writes, key=lambda write: write.order)


def store_checkpoint(checkpoint: Checkpoint) -> None:
    values = {name: getattr(checkpoint, name) for name in _CHECKPOINT}
    values["metadata"] = json.dumps(checkpoint.metadata)
    _insert("checkpoints_checkpoint", _CHECKPOINT, [list(values.values())])


def store_writes(writes: Collection[Write]) -> None:
    """A task's first result stands. Its errors, interrupts and their answers are replaced."""
    _insert(
        "checkpoints_write",
        _WRITE,
        [[getattr(write, name) for name in _WRITE] for write in writes],
        """
        ON CONFLICT (thread_id, checkpoint_id, task_id, index) DO UPDATE
        SET channel = excluded.channel, task_path = excluded.task_path,
            packed_value = excluded.packed_value
        WHERE excluded.index < 0
        """,
    )


def bodies_of(thread_id: UUID, digests: Collection[bytes]) -> dict[bytes, bytes]:
    rows = _run(
        """
        SELECT digest, body, (SELECT text FROM threads_message WHERE id = message_id)
        FROM checkpoints_piece WHERE thread_id = %s AND digest = ANY(%s)
        """,
        [thread_id, list(digests)],
    )
    return {digest: pack(text) if body is None else body for digest, body, text in rows}


def measures_of(thread_id: UUID, digests: Collection[bytes]) -> list[tuple[bytes, int, int]]:
    return _run(
        """
        SELECT digest, depth, size FROM checkpoints_piece WHERE thread_id = %s AND digest = ANY(%s)
        """,
        [thread_id, list(digests)],
    )


def store_pieces(
    thread_id: UUID, rows: Sequence[tuple[bytes, bytes | None, UUID | None, int, int]]
) -> None:
    _insert(
        "checkpoints_piece",
        ["thread_id", "digest", "body", "message_id", "depth", "size"],
        [(thread_id, *row) for row in rows],
        """
        ON CONFLICT (thread_id, digest) DO UPDATE SET body = NULL, message_id = excluded.message_id
        WHERE excluded.body IS NULL AND checkpoints_piece.body IS NOT NULL
        """,
    )


def messages_named(thread_id: UUID, names: Collection[str]) -> dict[str, Said]:
    rows = _run(
        """
        SELECT name, fingerprint, created_at FROM threads_message
        WHERE thread_id = %s AND name = ANY(%s) AND erasure_id IS NULL
        """,
        [thread_id, list(names)],
    )
    return {name: Said(*said) for name, *said in rows}


def _checkpoint(row: Sequence[Any]) -> Checkpoint:
    checkpoint = Checkpoint.from_db(connection.alias, _CHECKPOINT, row)
    checkpoint.metadata = json.loads(checkpoint.metadata)  # Django has psycopg leave it as text.
    return checkpoint


def _columns(table: str, names: list[str]) -> str:
    return ", ".join(f"{table}.{name}" for name in names)


def _insert(table: str, names: list[str], rows: Sequence[Sequence[Any]], rest: str = "") -> None:
    places = ", ".join([f"({', '.join(['%s'] * len(names))})"] * len(rows))
    values = [value for row in rows for value in row]
    _run(f"INSERT INTO {table} ({', '.join(names)}) VALUES {places} {rest}", values)


def _run(statement: str, values: list[Any]) -> list[Any]:
    with connection.cursor() as cursor:
        cursor.execute(statement, values)
        return cursor.fetchall() if cursor.rownumber is not None else []
