"""What waits: for a person in the Inbox, and for a worker in each queue."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db.models import Count, Min, Q, QuerySet, Subquery
from django.utils import timezone

from agents.access.actor import Actor
from agents.access.models import Workspace
from agents.dashboard import inbox, navigation
from agents.jobs.kinds import Queue, kinds_in
from agents.jobs.models import UNFINISHED, Status
from agents.jobs.queue import list_jobs


@dataclass(frozen=True)
class Waiting:
    kind: str
    count: int
    oldest_at: datetime | None

    @property
    def is_capped(self) -> bool:
        return self.count >= navigation.COUNT_CAP


@dataclass(frozen=True)
class Load:
    queue: Queue
    queued: int
    running: int
    lag_seconds: float  # for how long the first job in line has been due


def waiting_for_people(
    actor: Actor, queues: Mapping[str, QuerySet[Any]], counts: Mapping[str, int]
) -> list[Waiting]:
    oldest = {
        f"oldest_{kind}": Subquery(inbox.head_of(kind, rows).values(inbox.SINCE[kind])[:1])
        for kind, rows in queues.items()
    }
    times: Mapping[str, Any] = (
        Workspace.objects.filter(id=actor.workspace_id).values(**oldest).first() or {}
    )
    return [Waiting(kind, counts[kind], times.get(f"oldest_{kind}")) for kind in queues]


def waiting_for_workers(actor: Actor) -> list[Load]:
    now, is_queued = timezone.now(), Q(status=Status.QUEUED)
    jobs = list_jobs(actor).filter(status__in=UNFINISHED).order_by()
    by_kind = list(
        jobs.values("kind").annotate(
            queued=Count("id", filter=is_queued),
            running=Count("id", filter=~is_queued),
            due_at=Min("due_at", filter=is_queued, default=now),
        )
    )

    def load(queue: Queue) -> Load:
        names = {kind.name for kind in kinds_in(queue)}
        rows = [row for row in by_kind if row["kind"] in names]
        return Load(
            queue,
            queued=sum(row["queued"] for row in rows),
            running=sum(row["running"] for row in rows),
            lag_seconds=(now - min([now, *(row["due_at"] for row in rows)])).total_seconds(),
        )

    return [load(queue) for queue in Queue]
