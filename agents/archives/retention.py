"""The schedule's part: deleting old checkpoints, and archiving idle threads."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from agents.access.actor import Actor
from agents.access.models import Workspace
from agents.archives import archiving, moving
from agents.archives.models import Archive, Round
from agents.checkpoints import upkeep
from agents.checkpoints.models import Checkpoint
from agents.contexts.upkeep import older_than
from agents.core.errors import Conflict, WorkspaceErased
from agents.jobs.kinds import Progress
from agents.jobs.models import Job, Status
from agents.jobs.queue import enqueue
from agents.recall import indexing
from agents.threads.models import Message, Thread

# For each workspace, each time that the schedule comes by.
THREADS_SEEN = 5_000
THREADS_TAKEN = 200
CHECKPOINTS_AT_ONCE = 2_000


@dataclass(frozen=True)
class Forecast:
    """What these settings would take if the schedule did all its work now."""

    contexts: int = 0
    checkpoints: int = 0
    archives: int = 0  # that would lose checkpoints besides
    threads: int = 0  # that would be archived

    @property
    def deletes(self) -> bool:
        return bool(self.contexts or self.checkpoints or self.archives)


def forecast(
    actor: Actor,
    *,
    context_days: int | None = None,
    checkpoint_days: int | None = None,
    archive_after_days: int | None = None,
) -> Forecast:
    threads = actor.narrow(Thread.objects.all())
    return Forecast(
        contexts=older_than(actor.workspace_id, context_days).count() if context_days else 0,
        checkpoints=_expired(checkpoint_days).filter(thread__in=threads).count(),
        archives=_with_expired(checkpoint_days).filter(thread__in=threads).count(),
        threads=_idle(threads, archive_after_days).count(),
    )


def go_round() -> None:
    for workspace in Workspace.objects.exclude(checkpoint_days=None, archive_after_days=None):
        with suppress(WorkspaceErased):
            for thread_id in _next_due(workspace):
                _take(workspace, thread_id)


@transaction.atomic
def tidy_thread(workspace_id: UUID, thread_id: UUID) -> Progress:
    """The job: deletes a thread's old checkpoints and, if it is marked, moves the rest away."""
    if (thread := archiving.lock(workspace_id, thread_id)) is None:
        return Progress.DONE
    actor, days = Actor.system(workspace_id), thread.workspace.checkpoint_days
    if archive := Archive.objects.filter(thread=thread).first():
        if days and _with_expired(days).filter(id=archive.id).exists():
            moving.unpack(archive)
            upkeep.expire(actor, thread, before=_ago(days))
            moving.pack(thread)
        return Progress.DONE
    if days:
        deleted = upkeep.expire(actor, thread, before=_ago(days), at_most=CHECKPOINTS_AT_ONCE)
        if deleted == CHECKPOINTS_AT_ONCE:
            return Progress.MORE
    if thread.archived_at:
        indexing.drop_thread(thread)
        moving.pack(thread)
    return Progress.DONE


def _next_due(workspace: Workspace) -> list[UUID]:
    """It moves on before the work is done, so no thread can hold up those behind it."""
    place = Round.objects.get_or_create(workspace=workspace)[0]
    threads = Thread.objects.filter(workspace=workspace).order_by("id")
    ahead = threads.filter(id__gt=place.after) if place.after else threads
    last = next(iter(ahead.values_list("id", flat=True)[THREADS_SEEN - 1 : THREADS_SEEN]), None)
    # One whose job has failed is in the Inbox, and once is enough.
    failed = Job.objects.filter(workspace=workspace, kind=archiving.JOB, status=Status.FAILED)
    seen = (ahead.filter(id__lte=last) if last else ahead).exclude(
        id__in=failed.values("target_id")
    )
    days = workspace.checkpoint_days
    parts = (
        seen.filter(Exists(_expired(days).filter(thread=OuterRef("id")))),
        seen.filter(id__in=_with_expired(days).filter(workspace=workspace).values("thread")),
        _idle(seen, workspace.archive_after_days),
    )
    found = {id for part in parts for id in part.values_list("id", flat=True)[:THREADS_TAKEN]}
    due = sorted(found)[:THREADS_TAKEN]
    place.after = due[-1] if len(due) == THREADS_TAKEN else last
    place.save(update_fields=["after"])
    return due


@transaction.atomic
def _take(workspace: Workspace, thread_id: UUID) -> None:
    if (thread := archiving.lock(workspace.id, thread_id)) is None:
        return
    if _idle(Thread.objects.filter(id=thread_id), workspace.archive_after_days).exists():
        with suppress(Conflict):  # It is too large, until enough of its checkpoints expire.
            archiving.mark(Actor.system(workspace.id), thread)
    enqueue(workspace.id, archiving.JOB, thread_id)  # A mark's own job covers this one.


def _expired(days: int | None) -> QuerySet[Checkpoint]:
    return upkeep.spare().filter(created_at__lt=_ago(days)) if days else Checkpoint.objects.none()


def _with_expired(days: int | None) -> QuerySet[Archive]:
    return Archive.objects.filter(oldest_spare__lt=_ago(days)) if days else Archive.objects.none()


def _idle(threads: QuerySet[Thread], days: int | None) -> QuerySet[Thread]:
    """Old messages that were imported lately count as activity, and so does a restore."""
    if days is None:
        return threads.none()
    since, its = _ago(days), OuterRef("id")
    return threads.filter(
        Q(restored_at=None) | Q(restored_at__lt=since),
        ~archiving.AWAITS_CONSOLIDATION,
        ~Exists(Message.objects.filter(thread=its, received_at__gte=since)),
        ~Exists(Checkpoint.objects.filter(thread=its, created_at__gte=since)),
        archived_at=None,
        waiting_since=None,
        created_at__lt=since,
        last_message_at__lt=since,
    )


def _ago(days: int) -> datetime:
    return timezone.now() - timedelta(days=days)
