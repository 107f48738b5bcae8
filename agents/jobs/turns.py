"""Whose turn it is in a queue.

Each worker process goes round the queue's kinds of job, and within a kind round the workspaces that
have one due. So a new job waits for one round, however long another workspace's backlog is.
"""

from typing import NamedTuple
from uuid import UUID

from django.utils import timezone

from agents.access import locks
from agents.core import prepared
from agents.core.ids import fingerprint
from agents.jobs.kinds import Queue, kinds_in
from agents.jobs.models import Status

_BEFORE_ALL = UUID(int=0)
# A scratch workspace's jobs are done by its evaluation.
_UPCOMING = f"""
    SELECT next.* FROM unnest(%s::text[], %s::uuid[]) WITH ORDINALITY AS turn(kind, after, place),
    LATERAL (
        SELECT id, kind, workspace_id FROM jobs_job job
        WHERE status = '{Status.QUEUED}' AND kind = turn.kind AND workspace_id > turn.after
            AND due_at <= %s
            AND (SELECT host_id FROM access_workspace WHERE id = job.workspace_id) IS NULL
            AND NOT (kind = ANY(%s::text[]) AND EXISTS (
                SELECT FROM jobs_job WHERE workspace_id = job.workspace_id
                    AND status = '{Status.RUNNING}' AND kind = ANY(%s::text[])
            ))
        ORDER BY workspace_id, due_at LIMIT 1
    ) next
    ORDER BY place LIMIT 1
"""


class Turn(NamedTuple):
    job_id: UUID
    kind: str
    workspace_id: UUID


_latest: dict[Queue, Turn] = {}


def upcoming(queue: Queue) -> Turn | None:
    names = [kind.name for kind in kinds_in(queue)]
    places = [(name, _BEFORE_ALL) for name in names]
    if (latest := _latest.get(queue)) and latest.kind in names:
        following = names.index(latest.kind) + 1
        places = [(latest.kind, latest.workspace_id), *places[following:], *places[:following]]
    kinds, workspaces = map(prepared.array, zip(*places, strict=True))
    unbroken = prepared.array(_unbroken(queue))
    rows = prepared.run(_UPCOMING, [kinds, workspaces, timezone.now(), unbroken, unbroken])
    return Turn(*rows[0]) if rows else None


def take(queue: Queue, turn: Turn) -> None:
    _latest[queue] = turn


def keep_unbroken_apart(queue: Queue) -> None:
    """Until the commit. Two workers choosing at once would each find that none is running."""
    if _unbroken(queue):
        locks.lock_names(fingerprint("queue", queue.value))


def _unbroken(queue: Queue) -> list[str]:
    return [kind.name for kind in kinds_in(queue) if kind.is_unbroken]
