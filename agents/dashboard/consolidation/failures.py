"""A failed run or job: what it was reading, and what has become of those messages."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from django.db.models import Min, Q
from django.utils import timezone

from agents.access.actor import Actor
from agents.consolidation import capture, pipeline, reading
from agents.consolidation.job import JOB, SCHEDULED_JOB
from agents.consolidation.models import Run
from agents.consolidation.vocabulary import RunStatus
from agents.jobs.models import UNFINISHED, Job, Status
from agents.threads.models import Thread
from agents.threads.reading import list_threads

_KINDS = (JOB, SCHEDULED_JOB)


@dataclass(frozen=True)
class FailedJob:
    job: Job
    thread: Thread | None  # for a job that reads messages
    run: Run | None

    @property
    def is_unexplained(self) -> bool:
        """Of an unforeseen error, a job keeps only the name of its class."""
        return " " not in self.job.error


@dataclass(frozen=True)
class Sequel:
    waits: bool = False
    is_due: bool = False
    next_try: datetime | None = None  # With neither, the schedule will find the messages.
    read_by: Run | None = None


def failed_jobs(actor: Actor, jobs: Sequence[Job]) -> list[FailedJob]:
    ids = [job.target_id for job in jobs if job.kind in _KINDS]
    threads = {thread.id: thread for thread in list_threads(actor).filter(id__in=ids)}
    failed = reading.list_runs(actor, status=RunStatus.FAILED).filter(thread__in=ids)
    latest = {
        run.thread_id: run for run in failed.order_by("thread_id", "-id").distinct("thread_id")
    }
    return [
        FailedJob(job, threads.get(job.target_id), latest.get(job.target_id))
        if job.kind in _KINDS
        else FailedJob(job, None, None)
        for job in jobs
    ]


def sequel_of(actor: Actor, run: Run) -> Sequel:
    if run.status != RunStatus.FAILED or run.thread_id is None:
        return Sequel()
    # A failed run keeps no list of its messages: they are among those that had come by then.
    unread = capture.waiting().filter(thread=run.thread_id, received_at__lte=run.started_at)
    if not (unread.exists() and pipeline.has_work(run.thread_id)):
        later = reading.list_runs(actor).filter(
            thread=run.thread_id, id__gt=run.id, decisions__message__received_at__lte=run.started_at
        )
        return Sequel(read_by=later.order_by("id").first())
    jobs = Job.objects.filter(kind__in=_KINDS, target_id=run.thread_id, status__in=UNFINISHED)
    if jobs.filter(Q(status=Status.RUNNING) | Q(due_at__lte=timezone.now())).exists():
        return Sequel(waits=True, is_due=True)
    return Sequel(waits=True, next_try=jobs.aggregate(first=Min("due_at"))["first"])
