"""What waits, read from PostgreSQL at each scrape, so that every web process says the same.

Each query reads only open rows, through an index, and so stays quick however much is stored.
"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from uuid import UUID

from django.db import DatabaseError, InterfaceError, connection, transaction
from django.db.models import Case, Count, Min, Q, QuerySet, Value, When
from django.utils import timezone
from prometheus_client import Metric
from prometheus_client.core import GaugeMetricFamily

from agents.access.models import Workspace
from agents.core import limits
from agents.execution.models import Attempt, Operation
from agents.execution.vocabulary import IN_DOUBT, Outcome
from agents.jobs import broker
from agents.jobs.kinds import Queue
from agents.jobs.loads import loads_of, queue_of
from agents.jobs.models import Job, Status
from agents.jobs.queue import last_heartbeat
from agents.memory.models import Dispute, Record
from agents.memory.reading import proposed


@dataclass
class _Pile:
    count: int = 0
    age: float = 0  # of the oldest, in seconds

    def add(self, count: int, age: timedelta) -> None:
        self.count += count
        self.age = max(self.age, age.total_seconds())


def collect(workspace_id: UUID | None) -> list[Metric]:
    """With no workspace, of all but the scratch ones. What can't be read is left out, not zero."""
    workspaces = Workspace.with_hidden.filter(host_id=None)
    if workspace_id:
        workspaces = workspaces.filter(id=workspace_id)
    try:
        stored = _stored(workspaces)
    except (DatabaseError, InterfaceError):
        stored = []
    return [
        _gauge("database_up", "1 if PostgreSQL answered this scrape's queries.", bool(stored)),
        _gauge("redis_up", "1 if Redis answered this scrape's ping.", broker.is_reachable()),
        *stored,
    ]


@transaction.atomic
def _stored(workspaces: QuerySet[Workspace]) -> list[Metric]:
    with connection.cursor() as cursor:
        patience = f"{limits.SCRAPE_QUERY_TIME.total_seconds()}s"
        cursor.execute("SELECT set_config('statement_timeout', %s, true)", [patience])
    # An erased workspace still has jobs, which remove it, but nothing that waits for a person.
    is_open = Q(workspace__in=workspaces.filter(erasure_id=None))
    heartbeat, now = last_heartbeat(), timezone.now()
    silence = max((now - heartbeat).total_seconds(), 0) if heartbeat else math.inf
    disputes = Dispute.objects.filter(is_open, closed_at=None).count()
    proposals = proposed(Record.objects.filter(is_open)).count()
    return [
        _gauge("heartbeat_age_seconds", "Since a worker last ran beat's sweep.", silence),
        *_jobs(Job.objects.filter(workspace__in=workspaces), now),
        *_operations(is_open, now),
        _gauge("disputes_open", "Disputes that wait for a person.", disputes),
        _gauge("proposals_open", "Records that wait for a person outside any dispute.", proposals),
    ]


def _jobs(jobs: QuerySet[Job], now: datetime) -> Iterator[Metric]:
    loads = loads_of(jobs, now)
    counts: dict[str, int] = {load.queue: load.queued + load.running for load in loads}
    lags: dict[str, float] = {load.queue: load.lag_seconds for load in loads}
    failed: dict[str, int] = dict.fromkeys(Queue, 0)
    for kind, count in jobs.filter(status=Status.FAILED).values_list("kind").annotate(n=Count("*")):
        failed[queue_of(kind)] += count
    yield _gauges("jobs_pending", "Jobs that are queued or running.", "queue", counts)
    yield _gauges("jobs_failed", "Jobs that have used up their tries.", "queue", failed)
    yield _gauges("job_lag_seconds", "How long the oldest due job has waited.", "queue", lags)


def _operations(is_open: Q, now: datetime) -> Iterator[Metric]:
    """An overdue lease counts as what `Change.end_lease_if_overdue` will make of it."""
    noticed = Operation.objects.filter(is_open, outcome__in=IN_DOUBT, asked_at__isnull=False)
    overdue = Attempt.objects.filter(
        is_open,
        outcome=Outcome.PENDING,
        lease_ends_at__lte=now,
        operation__erasure_id=None,
        operation__outcome__in=[Outcome.PENDING, Outcome.SUCCEEDED],
    )
    fate = Case(
        When(operation__outcome=Outcome.PENDING, then=Value(Outcome.UNKNOWN.value)),
        default=Value(Outcome.CONFLICT.value),
    )
    # One statement, so that a lease which is ended meanwhile is counted once.
    rows = (
        noticed.values_list("outcome")
        .annotate(n=Count("*"), since=Min("asked_at"))
        .union(
            overdue.values_list(fate).annotate(n=Count("*"), since=Min("lease_ends_at")), all=True
        )
    )
    piles: dict[str, _Pile] = {outcome: _Pile() for outcome in IN_DOUBT}
    for outcome, count, since in rows:
        piles[outcome].add(count, now - since)
    counts = {outcome: pile.count for outcome, pile in piles.items()}
    ages = {outcome: pile.age for outcome, pile in piles.items()}
    yield _gauges("operations_open", "Operations whose outcome is in doubt.", "outcome", counts)
    yield _gauges("operation_oldest_age_seconds", "The longest such doubt.", "outcome", ages)


def _gauge(name: str, meaning: str, value: float) -> Metric:
    return GaugeMetricFamily(f"memoryadmin_{name}", meaning, value)


def _gauges(name: str, meaning: str, label: str, values: Mapping[str, float]) -> Metric:
    family = GaugeMetricFamily(f"memoryadmin_{name}", meaning, labels=[label])
    for labelled, value in values.items():
        family.add_metric([str(labelled)], value)
    return family
