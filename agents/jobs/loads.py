"""How much each queue has to do, for the Overview and the metrics alike."""

from dataclasses import dataclass
from datetime import datetime

from django.db.models import Count, Min, QuerySet

from agents.jobs.kinds import KINDS, Queue
from agents.jobs.models import UNFINISHED, Job, Status


@dataclass
class Load:
    queue: Queue
    queued: int = 0
    running: int = 0
    lag_seconds: float = 0  # for how long the first job in line has been due


def loads_of(jobs: QuerySet[Job], now: datetime) -> list[Load]:
    """A running job is due once its lease is over, which means that its worker died."""
    loads = {queue: Load(queue) for queue in Queue}
    groups = jobs.filter(status__in=UNFINISHED).order_by().values_list("kind", "status")
    for kind, status, count, due_at in groups.annotate(n=Count("*"), due=Min("due_at")):
        load = loads[queue_of(kind)]
        if status == Status.QUEUED:
            load.queued += count
        else:
            load.running += count
        load.lag_seconds = max(load.lag_seconds, (now - due_at).total_seconds())
    return list(loads.values())


def queue_of(kind: str) -> Queue:
    """During an upgrade, a newer process may queue a kind that this one does not know."""
    return KINDS[kind].queue if kind in KINDS else Queue.QUICK
