"""The statements of every agent's step.

A list of keys is unnested from a subquery and looked up one by one. That way the plan is the same
for any list, and PostgreSQL keeps it.
"""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any, NamedTuple
from uuid import UUID

from agents.access.actor import Actor
from agents.checkpoints.models import Checkpoint, Write
from agents.checkpoints.packing import pack
from agents.core.prepared import Change, columns, instance, run
from agents.threads.models import Thread

_PIECES = """
    unnest((SELECT %b::bytea[])) wanted, LATERAL (
        SELECT * FROM checkpoints_piece WHERE thread_id = %s AND digest = wanted OFFSET 0
    ) p
"""


class Said(NamedTuple):
    fingerprint: UUID
    created_at: datetime


class Found(NamedTuple):
    thread: Thread
    subject_name: str | None


class PieceRow(NamedTuple):
    digest: bytes
    body: bytes | None
    message_id: UUID | None
    depth: int
    size: int
    items: int | None


def find_thread(actor: Actor, name: str, *, lock: bool = False) -> Found | None:
    """Whoever's it is: the caller checks the subject."""
    rows = run(
        f"""
        SELECT (SELECT name FROM access_subject WHERE id = t.subject_id), {columns(Thread, "t")}
        FROM threads_thread t WHERE workspace_id = %s AND name = %s AND erasure_id IS NULL
        {"FOR NO KEY UPDATE" if lock else ""}
        """,
        [actor.workspace_id, name],
    )
    return Found(instance(Thread, rows[0][1:]), rows[0][0]) if rows else None


def claiming(thread_id: UUID, claim: UUID) -> Change:
    return Change("UPDATE threads_thread SET claim = %s WHERE id = %s", [claim, thread_id])


def latest_and(thread_id: UUID, namespace: str, ids: Collection[UUID]) -> list[Checkpoint]:
    """Those of the checkpoints that are stored, and before them the namespace's latest."""
    rows = run(
        f"""
        SELECT {columns(Checkpoint, "c")} FROM checkpoints_checkpoint c
        WHERE id = ANY(%b::uuid[] || (
            SELECT id FROM checkpoints_checkpoint WHERE thread_id = %s AND namespace = %s
            ORDER BY position DESC, name DESC LIMIT 1
        ))
        """,
        [list(ids), thread_id, namespace],
    )
    found = [instance(Checkpoint, row) for row in rows]
    return sorted(found, key=lambda c: (c.position, c.name), reverse=True)


def writes_of(thread_id: UUID, checkpoint_ids: Collection[UUID]) -> list[Write]:
    """In the order in which LangGraph applies them."""
    rows = run(
        f"""
        SELECT {columns(Write, "w")} FROM unnest((SELECT %b::uuid[])) wanted, LATERAL (
            SELECT * FROM checkpoints_write WHERE thread_id = %s AND checkpoint_id = wanted OFFSET 0
        ) w
        """,
        [list(checkpoint_ids), thread_id],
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
            %b::uuid[], %b::text[], %b::int[], %b::text[], %b::text[], %b::bytea[]
        )
        ON CONFLICT (thread_id, checkpoint_id, task_id, index) DO UPDATE
        SET channel = excluded.channel, task_path = excluded.task_path,
            packed_value = excluded.packed_value
        WHERE excluded.index < 0
        """,
        [thread_id, *map(list, zip(*rows, strict=True))],
    )


def bodies_of(thread_id: UUID, digests: Collection[bytes]) -> dict[bytes, bytes]:
    rows = run(
        f"""
        SELECT digest, body, (SELECT text FROM threads_message WHERE id = message_id)
        FROM {_PIECES}
        """,
        [list(digests), thread_id],
    )
    return {digest: pack(text) if body is None else body for digest, body, text in rows}


def measures_of(thread_id: UUID, digests: Collection[bytes]) -> list[Any]:
    return run(f"SELECT digest, depth, size, items FROM {_PIECES}", [list(digests), thread_id])


def storing_pieces(thread_id: UUID, rows: Sequence[PieceRow]) -> Change:
    return Change(
        """
        INSERT INTO checkpoints_piece (thread_id, digest, body, message_id, depth, size, items)
        SELECT %s, * FROM unnest(
            %b::bytea[], %b::bytea[], %b::uuid[], %b::int[], %b::int[], %b::int[]
        )
        ON CONFLICT (thread_id, digest) DO UPDATE SET body = NULL, message_id = excluded.message_id
        WHERE excluded.body IS NULL AND checkpoints_piece.body IS NOT NULL
        """,
        [thread_id, *map(list, zip(*rows, strict=True))],
    )


def messages_named(thread_id: UUID, names: Collection[str]) -> dict[str, Said]:
    rows = run(
        """
        SELECT name, fingerprint, created_at FROM unnest((SELECT %b::text[])) wanted, LATERAL (
            SELECT name, fingerprint, created_at FROM threads_message
            WHERE thread_id = %s AND name = wanted AND erasure_id IS NULL OFFSET 0
        ) m
        """,
        [list(names), thread_id],
    )
    return {name: Said(*said) for name, *said in rows}
