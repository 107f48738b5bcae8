"""Runs jobs, and finds those that Redis or a worker lost."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, nullcontext, suppress
from datetime import timedelta
from typing import Any
from uuid import UUID

from django.db import DatabaseError, connection, transaction
from django.db.models import F
from django.utils import timezone

from agents.access import locks
from agents.access.tidy import delete_expired
from agents.core import limits
from agents.core.errors import WorkspaceErased
from agents.core.ids import new_id
from agents.core.logs import about, type_name
from agents.jobs import broker, turns
from agents.jobs.kinds import KINDS, Failure, Progress, Queue
from agents.jobs.models import Heartbeat, Job, Status

logger = logging.getLogger(__name__)

LEASE = timedelta(seconds=60)
BACKOFF = [timedelta(seconds=seconds) for seconds in (5, 20, 60, 300)]
WORKER_LOST = "The worker stopped before it finished."
_MOMENT = timedelta(seconds=1)
_SWEEP_SIZE = 200

# What later apps do every few seconds, and every few minutes. Each must be safe to run twice.
on_sweep: list[Callable[[], None]] = []
on_tidy: list[Callable[[], None]] = []


def run_next(queue: Queue) -> None:
    """What a worker does when it is woken: one attempt at the job whose turn it is."""
    if job := _claim_next(queue):
        _attempt(job)
        _wake_if_due(queue)


def run(job_id: UUID) -> None:
    """Make one attempt, unless the job is not due or another worker has it."""
    if job := _claim(job_id):
        _attempt(job)


@transaction.atomic
def _claim_next(queue: Queue) -> Job | None:
    turns.keep_unbroken_apart(queue)
    while turn := turns.upcoming(queue):
        if job := _claim(turn.job_id):
            turns.take(queue, turn)
            return job
    return None


def _claim(job_id: UUID) -> Job | None:
    now, claim = timezone.now(), new_id()
    is_mine = Job.objects.filter(id=job_id, status=Status.QUEUED, due_at__lte=now).update(
        status=Status.RUNNING, claim=claim, attempts=F("attempts") + 1, due_at=now + LEASE
    )
    return Job.objects.filter(id=job_id, claim=claim).first() if is_mine else None


def _wake_if_due(queue: Queue) -> None:
    if turns.upcoming(queue):
        broker.wake(queue)


def _attempt(job: Job) -> None:
    with about(job_id=job.id, job_kind=job.kind, workspace_id=job.workspace_id):
        _work_on(job)


def _work_on(job: Job) -> None:
    try:
        kind = KINDS[job.kind]
        if not kind.after_erasure:
            locks.require_open(job.workspace_id)
        if waits := kind.waits():
            Job.objects.filter(id=job.id, claim=job.claim).update(due_at=job.due_at + waits)
        with _lease_renewed(job) if kind.queue is Queue.BULK else nullcontext():
            progress = kind.run(job.workspace_id, job.target_id)
    except WorkspaceErased:
        progress = Progress.DONE
    except Failure as failure:
        logger.warning("Job %s (%s) failed: %s", job.id, job.kind, failure.detail)
        _fail(job, failure.detail, final=failure.final, pause=failure.retry_after)
        return
    except Exception as error:
        logger.exception("Job %s (%s) failed on attempt %d.", job.id, job.kind, job.attempts)
        # An exception's message often quotes the data, which a job's row must not hold.
        _fail(job, type_name(type(error)))
        return
    now = timezone.now()
    if progress is Progress.MORE:
        _release(job, status=Status.QUEUED, attempts=0, error="", due_at=now)
    elif progress is Progress.LATER:
        _release(job, status=Status.QUEUED, attempts=0, due_at=now + _MOMENT)
    else:
        _release(job, status=Status.SUCCEEDED, error="", finished_at=now)


@contextmanager
def _lease_renewed(job: Job) -> Iterator[None]:
    """The thread dies with its worker, so a crash is noticed as soon as with any other job."""
    has_ended = threading.Event()

    def renew() -> None:
        while not has_ended.wait(LEASE.total_seconds() / 4):
            with suppress(DatabaseError), closing(connection):
                mine = Job.objects.filter(id=job.id, claim=job.claim)
                mine.update(due_at=timezone.now() + LEASE)

    threading.Thread(target=renew, daemon=True).start()
    try:
        yield
    finally:
        has_ended.set()


def sweep() -> None:
    """Safe to run from any number of workers at once."""
    now = timezone.now()
    Heartbeat.objects.bulk_create(
        [Heartbeat(id=1, at=now)], update_conflicts=True, unique_fields=["id"], update_fields=["at"]
    )
    for job in Job.objects.filter(status=Status.RUNNING, due_at__lte=now)[:_SWEEP_SIZE]:
        _fail(job, WORKER_LOST)
    for queue in Queue:
        _wake_if_due(queue)
    _run_each(on_sweep)


def delete_finished() -> None:
    long_ago = timezone.now() - limits.FINISHED_JOB_LIFETIME
    Job.objects.filter(status=Status.SUCCEEDED, finished_at__lt=long_ago).delete()


def tidy() -> None:
    _run_each([delete_expired, delete_finished, *on_tidy])


def pause_after(asked: timedelta | None, least: timedelta) -> timedelta:
    return max(least, min(asked or timedelta(), limits.RETRY_AFTER_MAX))


def _run_each(chores: list[Callable[[], None]]) -> None:
    for chore in chores:
        try:
            chore()
        except WorkspaceErased:
            continue  # It met rows that are about to go. Its next turn does the rest.
        except Exception:
            logger.exception("%s failed.", chore.__qualname__)


def _fail(job: Job, error: str, *, final: bool = False, pause: timedelta | None = None) -> None:
    now = timezone.now()
    if final or job.attempts > len(BACKOFF):
        _release(job, status=Status.FAILED, error=error[:200], finished_at=now)
    else:
        due_at = now + pause_after(pause, BACKOFF[job.attempts - 1])
        _release(job, status=Status.QUEUED, error=error[:200], due_at=due_at)


def _release(job: Job, **changes: Any) -> None:
    """Does nothing if the attempt was presumed dead and the job has moved on."""
    Job.objects.filter(id=job.id, claim=job.claim).update(claim=None, **changes)
