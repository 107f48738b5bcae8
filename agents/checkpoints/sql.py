"""The statements of every agent's step.

A list of keys is unnested from a subquery and looked up one by one. That way the plan is the same
for any list, and PostgreSQL keeps it.
"""

import json
from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any, NamedTuple
from uuid import UUID

from agents.access import locks
from agents.access.actor import Actor
from agents.checkpoints.models import Checkpoint, Write
from agents.checkpoints.packing import pack
from agents.core.prepared import Change, array, columns, instance, run
from agents.threads.models import Thread

_FIND_THREAD = f"""
    SELECT (SELECT name FROM access_subject WHERE id = t.subject_id) AS subject_name,
        {columns(Thread, "t")}
    FROM threads_thread t WHERE workspace_id = %s AND name = %s AND erasure_id IS NULL
"""
_THREAD_COLUMNS = 1 + len(Thread._meta.concrete_fields)
_LATEST_AND = f"""
    SELECT {columns(Checkpoint, "c")} FROM checkpoints_checkpoint c
    WHERE id = ANY(%s::uuid[] || (
        SELECT id FROM checkpoints_checkpoint WHERE thread_id = %s AND namespace = %s
        ORDER BY position DESC, name DESC LIMIT 1
    ))
"""
_PIECES = """
    unnest((SELECT %s::bytea[])) wanted, LATERAL (
        SELECT * FROM checkpoints_piece WHERE thread_id = (SELECT %s) AND digest = wanted OFFSET 0
    ) p
"""


class Said(NamedTuple):
    fingerprint: UUID
    created_at: datetime
    withheld: bool
    off_record: bool  # in any of its wordings


class Found(NamedTuple):
    thread: Thread
    subject_name: str | None

    def is_open_to(self, actor: Actor) -> bool:
        return actor.subject_id in (None, self.thread.subject_id)

    def fits(self, subject: str | None) -> bool:
        """A caller who names no subject means the thread's own."""
        return subject in (None, self.subject_name)


class PieceRow(NamedTuple):
    digest: bytes
    body: bytes | None
    message_id: UUID | None
    depth: int
    size: int
    items: int | None


def find_thread(actor: Actor, name: str) -> Found | None:
    """Whoever's it is: the caller checks the subject."""
    rows = run(_FIND_THREAD, [actor.workspace_id, name])
    return _found(rows[0]) if rows else None


def join_writers_and_lock(actor: Actor, name: str) -> Found | None:
    """`locks.join_writers`, and then the thread's own lock.

    The statement's snapshot is older than both. But whatever excludes writers also changes the
    thread's row, and a locking read waits for that and gives the new one. An erased workspace
    has no threads.
    """
    rows = run(
        f"{_FIND_THREAD} AND (SELECT {locks.JOIN_WRITERS}) FOR NO KEY UPDATE",
        [actor.workspace_id, name, locks.content_lock(actor.workspace_id), actor.workspace_id],
    )
    return _found(rows[0]) if rows else None


def find_with_latest(
    actor: Actor, name: str, namespace: str
) -> tuple[Found | None, Checkpoint | None, bool]:
    """The thread, a namespace's latest checkpoint, and whether that has writes."""
    rows = run(
        f"""
        SELECT thread.*, {columns(Checkpoint, "c")}, EXISTS (
            SELECT FROM checkpoints_write WHERE thread_id = thread.id AND checkpoint_id = c.id
        )
        FROM ({_FIND_THREAD}) thread LEFT JOIN LATERAL (
            SELECT * FROM checkpoints_checkpoint WHERE thread_id = thread.id AND namespace = %s
            ORDER BY position DESC, name DESC LIMIT 1
        ) c ON true
        """,
        [actor.workspace_id, name, namespace],
    )
    if not rows:
        return None, None, False
    *checkpoint, has_writes = rows[0][_THREAD_COLUMNS:]
    latest = instance(Checkpoint, checkpoint) if any(checkpoint) else None
    return _found(rows[0][:_THREAD_COLUMNS]), latest, has_writes


def _found(row: Sequence[Any]) -> Found:
    return Found(instance(Thread, row[1:]), row[0])


def claiming(thread_id: UUID, claim: UUID) -> Change:
    return Change("UPDATE threads_thread SET claim = %s WHERE id = %s", [claim, thread_id])


def latest_and(thread_id: UUID, namespace: str, ids: Collection[UUID]) -> list[Checkpoint]:
    """Those of the checkpoints that are stored, and before them the namespace's latest."""
    return _latest_first(run(_LATEST_AND, [array(ids), thread_id, namespace]))


def latest_with_measures(
    thread_id: UUID, namespace: str, ids: Collection[UUID], digests: Collection[bytes]
) -> tuple[list[Checkpoint], list[Any]]:
    """`latest_and`, and if that finds any, `measures_of`."""
    rows = run(
        f"""
        SELECT (
            SELECT json_agg(json_build_array(encode(digest, 'hex'), depth, size, items))::text
            FROM {_PIECES}
        ), * FROM ({_LATEST_AND}) c
        """,
        [array(digests), thread_id, array(ids), thread_id, namespace],
    )
    measures = json.loads(rows[0][0] or "[]") if rows else []
    checkpoints = _latest_first([row[1:] for row in rows])
    return checkpoints, [(bytes.fromhex(digest), *measure) for digest, *measure in measures]


def _latest_first(rows: list[Any]) -> list[Checkpoint]:
    found = [instance(Checkpoint, row) for row in rows]
    return sorted(found, key=lambda c: (c.position, c.name), reverse=True)


def writes_of(thread_id: UUID, checkpoint_ids: Collection[UUID]) -> list[Write]:
    """In the order in which LangGraph applies them."""
    rows = run(
        f"""
        SELECT {columns(Write, "w")} FROM unnest((SELECT %s::uuid[])) wanted, LATERAL (
            SELECT * FROM checkpoints_write
            WHERE thread_id = (SELECT %s) AND checkpoint_id = wanted OFFSET 0
        ) w
        """,
        [array(checkpoint_ids), thread_id],
    )
    return sorted((instance(Write, row) for row in rows), key=lambda write: write.order)


def storing_writes(
    thread_id: UUID, rows: Sequence[tuple[UUID, str, int, str, str, bytes]]
) -> Change:
    """A task's first result stands. Its errors, interrupts and their answers are replaced."""
    return Change(
        """
        INSERT INTO checkpoints_write
            (thread_id, checkpoint_id, task_id, index, task_path, channel, packed_value)
        SELECT %s, * FROM unnest(
            %s::uuid[], %s::text[], %s::int[], %s::text[], %s::text[], %s::bytea[]
        )
        ON CONFLICT (thread_id, checkpoint_id, task_id, index) DO UPDATE
        SET channel = excluded.channel, task_path = excluded.task_path,
            packed_value = excluded.packed_value
        WHERE excluded.index < 0
        """,
        [thread_id, *map(array, zip(*rows, strict=True))],
    )


def bodies_of(thread_id: UUID, digests: Collection[bytes]) -> dict[bytes, bytes]:
    rows = run(
        f"""
        SELECT digest, body, (SELECT text FROM threads_message WHERE id = message_id)
        FROM {_PIECES}
        """,
        [array(digests), thread_id],
    )
    return {digest: pack(text) if body is None else body for digest, body, text in rows}


def measures_of(thread_id: UUID, digests: Collection[bytes]) -> list[Any]:
    return run(f"SELECT digest, depth, size, items FROM {_PIECES}", [array(digests), thread_id])


def storing_pieces(thread_id: UUID, rows: Sequence[PieceRow]) -> Change:
    return Change(
        """
        INSERT INTO checkpoints_piece (thread_id, digest, body, message_id, depth, size, items)
        SELECT %s, * FROM unnest(
            %s::bytea[], %s::bytea[], %s::uuid[], %s::int[], %s::int[], %s::int[]
        )
        ON CONFLICT (thread_id, digest) DO UPDATE SET body = NULL, message_id = excluded.message_id
        WHERE excluded.body IS NULL AND checkpoints_piece.body IS NOT NULL
        """,
        [thread_id, *map(array, zip(*rows, strict=True))],
    )


def messages_named(
    thread_id: UUID, names: Collection[str], stones: Collection[UUID]
) -> tuple[dict[str, Said], set[UUID]]:
    """The stored messages of these names, and those of the tombstones that exist."""
    rows = run(
        """
        SELECT name, fingerprint, created_at, withheld, off_record OR EXISTS (
            SELECT FROM threads_message
            WHERE thread_id = m.thread_id AND revises = m.name AND revises <> '' AND off_record
            OFFSET 0
        )
        FROM unnest((SELECT %s::text[])) wanted, LATERAL (
            SELECT thread_id, name, fingerprint, created_at, withheld, off_record
            FROM threads_message
            WHERE thread_id = (SELECT %s) AND name = wanted AND erasure_id IS NULL OFFSET 0
        ) m
        UNION ALL
        SELECT NULL, id, NULL, NULL, NULL FROM unnest((SELECT %s::uuid[])) wanted, LATERAL (
            SELECT id FROM erasure_tombstone WHERE id = wanted OFFSET 0
        ) t
        """,
        [array(names), thread_id, array(stones)],
    )
    stored = {name: Said(*said) for name, *said in rows if name is not None}
    return stored, {row[1] for row in rows if row[0] is None}
