"""Adding, listing and retrying jobs."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from uuid import UUID

from django.db import transaction
from django.db.models import Count, Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from agents.access import audit
from agents.access.actor import Actor
from agents.access.roles import Right
from agents.core import prepared
from agents.core.errors import Conflict, NotFound
from agents.jobs import broker
from agents.jobs.kinds import KINDS
from agents.jobs.loads import queue_of
from agents.jobs.models import UNFINISHED, Heartbeat, Job, Status

_HEARTBEAT_LIFETIME = timedelta(seconds=30)
_WAITING = f"""
    SELECT id FROM jobs_job
    WHERE kind = %s AND target_id = %s AND status = '{Status.QUEUED}' AND attempts = 0
    LIMIT 1
"""


def enqueue(workspace_id: UUID, kind: str, target_id: UUID, *, delay: float = 0) -> None:
    """Call it in the transaction of the job's cause, so that both are stored or neither.

    A job for the same target that has not started covers this cause too. Its row stays locked
    until the commit, so no worker can start it too early to see the cause. With a `delay` in
    seconds before a worker is woken, one job covers a burst of causes.
    """
    if not prepared.run(_WAITING + " FOR UPDATE", [kind, target_id]):
        _add(workspace_id, kind, target_id, delay)


def nudge(workspace_id: UUID, kind: str, target_id: UUID, *, delay: float = 0) -> None:
    """Like `enqueue`, for work that a sweep finds anyway, and that many writers cause at once.

    It locks nothing, so a waiting job may start too early to see the cause.
    """
    if not prepared.run(_WAITING, [kind, target_id]):
        _add(workspace_id, kind, target_id, delay)


def _add(workspace_id: UUID, kind: str, target_id: UUID, delay: float) -> None:
    job = Job(workspace_id=workspace_id, kind=kind, target_id=target_id)
    prepared.apply(prepared.insertion(job))
    broker.wake_on_commit(KINDS[kind].queue, delay)


def list_jobs(actor: Actor, *, status: str = "") -> QuerySet[Job]:
    actor.require(Right.OVERSEE)
    jobs = Job.objects.filter(workspace_id=actor.workspace_id).order_by("-id")
    return jobs.filter(status=status) if status else jobs


def get_job(actor: Actor, job_id: UUID) -> Job:
    if job := list_jobs(actor).filter(id=job_id).first():
        return job
    raise NotFound


@transaction.atomic
def retry_job(actor: Actor, job_id: UUID) -> Job:
    actor.require(Right.OPERATE)
    job = get_job(actor, job_id)
    if not Job.objects.filter(id=job.id, status=Status.FAILED).update(
        status=Status.QUEUED, attempts=0, due_at=timezone.now(), finished_at=None
    ):
        raise Conflict(_("Only a failed job can be retried."))
    audit.log(actor, "job.retry", job.id)
    broker.wake_on_commit(queue_of(job.kind))
    return get_job(actor, job_id)


@dataclass(frozen=True)
class Backlog:
    pending: int
    failed: int


def backlog(actor: Actor) -> Backlog:
    jobs = Job.objects.filter(
        workspace_id=actor.workspace_id, status__in=[*UNFINISHED, Status.FAILED]
    )
    return Backlog(
        **jobs.aggregate(
            pending=Count("id", filter=Q(status__in=UNFINISHED)),
            failed=Count("id", filter=Q(status=Status.FAILED)),
        )
    )


def last_heartbeat() -> datetime | None:
    return Heartbeat.objects.values_list("at", flat=True).first()


def worker_is_up() -> bool:
    return Heartbeat.objects.filter(at__gt=timezone.now() - _HEARTBEAT_LIFETIME).exists()
