"""Consolidation in the background: after new messages, and on a schedule for those left over."""

from datetime import timedelta
from functools import partial
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, OuterRef, Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from agents.access.actor import Actor
from agents.consolidation import capture, pipeline, runs
from agents.consolidation.vocabulary import Trigger
from agents.jobs.kinds import Kind, Progress, Queue
from agents.jobs.models import UNFINISHED, Job, Status
from agents.jobs.queue import enqueue
from agents.threads.models import Message, Thread

JOB, SCHEDULED_JOB = "consolidate", "consolidate_due"
_GATHER_SECONDS = 0.5  # Messages that follow each other closely are read by one job.
_PATIENCE = timedelta(seconds=2)
_OVERDUE = timedelta(minutes=10)
_AFTER_FAILURE = timedelta(minutes=30)
_SCHEDULED_AT_ONCE = 1_000


def after_messages(actor: Actor, thread: Thread, messages: list[Message]) -> None:
    if any(message.awaits_consolidation for message in messages):
        schedule(thread)


def schedule(thread: Thread) -> None:
    if thread.subject_id:
        enqueue(thread.workspace_id, JOB, thread.id, delay=_GATHER_SECONDS)


def schedule_overdue() -> None:
    """Messages whose job has failed for good are tried again twice an hour."""
    now = timezone.now()
    overdue = capture.waiting().filter(received_at__lt=now - _OVERDUE)
    in_hand = Q(status__in=UNFINISHED) | Q(
        status=Status.FAILED, finished_at__gt=now - _AFTER_FAILURE
    )
    jobs = Job.objects.filter(in_hand, kind__in=[JOB, SCHEDULED_JOB], target_id=OuterRef("id"))
    threads = Thread.objects.filter(~Exists(jobs), id__in=overdue.values("thread_id"))
    rows = threads.exclude(subject=None).values_list("workspace_id", "id")
    for workspace_id, id in rows[:_SCHEDULED_AT_ONCE]:
        with transaction.atomic():
            enqueue(workspace_id, SCHEDULED_JOB, id)


def consolidate(
    workspace_id: UUID, thread_id: UUID, trigger: Trigger = Trigger.MESSAGES
) -> Progress:
    forget_failures(thread_id)
    if not pipeline.has_work(thread_id):
        return Progress.DONE
    try:
        pipeline.run_once(thread_id, trigger, patience=_PATIENCE)
    except runs.Busy:
        return Progress.LATER
    return Progress.MORE if pipeline.has_work(thread_id) else Progress.DONE


def forget_failures(thread_id: UUID) -> None:
    """Deletes the thread's failed jobs, whose work is taken over. Their runs stay in the log."""
    failed = Job.objects.filter(target_id=thread_id, status=Status.FAILED)
    failed.filter(kind__in=[JOB, SCHEDULED_JOB]).delete()


KINDS = [
    Kind(JOB, _("Reading new messages"), consolidate, Queue.MODELS, pipeline.model_time),
    Kind(
        SCHEDULED_JOB,
        _("Reading overdue messages"),
        partial(consolidate, trigger=Trigger.SCHEDULE),
        Queue.MODELS,
        pipeline.model_time,
    ),
]
