"""Consolidation that a caller asks for, and may wait for."""

import logging
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from enum import StrEnum
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from agents.access import audit, locks
from agents.access.actor import Actor
from agents.access.roles import Right
from agents.access.subjects import find_subject
from agents.consolidation import capture, job, pipeline, runs
from agents.consolidation.model import asking
from agents.consolidation.vocabulary import Trigger
from agents.core import limits
from agents.core.errors import Conflict, Invalid, NotFound
from agents.jobs.kinds import Failure
from agents.threads import archived
from agents.threads.models import Message, Speaker, Thread
from agents.threads.reading import list_threads

logger = logging.getLogger(__name__)

# A model may take a minute, and the server's other callers need its threads.
_model_calls = threading.BoundedSemaphore(limits.INLINE_MODEL_CALLS)


class Standing(StrEnum):
    DONE = "done"
    PENDING = "pending"  # a worker will do the rest
    FAILED = "failed"  # and a worker will try again


@dataclass(frozen=True)
class Waited:
    status: Standing
    detail: str = ""


def threads_meant(actor: Actor, *, thread: str | None, subject: str | None) -> QuerySet[Thread]:
    """With neither name, all that the actor may see."""
    if subject is not None and find_subject(actor, subject) is None:
        raise NotFound(field="subject_id")
    threads = list_threads(actor, thread=thread, subject=subject)
    if thread is not None and not threads.exists():
        raise NotFound(field="thread_id")
    return threads


def with_work(threads: QuerySet[Thread]) -> list[Thread]:
    waiting = threads.filter(id__in=capture.waiting().values("thread_id")).exclude(subject=None)
    return list(waiting.order_by("id")[: limits.THREADS_PER_REQUEST])


@transaction.atomic
def request(
    actor: Actor, *, thread: str | None = None, subject: str | None = None, again: bool = False
) -> list[Thread]:
    """Queue the threads that have messages to read. `again` reads one from its start."""
    actor.require(Right.CONVERSE)
    locks.join_writers(actor.workspace_id)
    threads = threads_meant(actor, thread=thread, subject=subject)
    if thread is not None and threads.get().subject_id is None:
        raise Conflict(_("Nothing is drawn from a thread with no subject."), field="thread_id")
    if again and thread is None:
        raise Invalid("Name the thread to read again.", field="thread_id")
    if again:
        _reopen(actor, threads.get())
    queued = with_work(threads)
    for one in queued:
        job.schedule(one)
    return queued


def wait_for(thread_ids: Sequence[UUID], *, rules_only: bool = False) -> Waited:
    """Do the threads' queued work here and now. Call it outside a transaction.

    No run begins after `INLINE_WAIT`. Whatever is left stays queued, so nothing is lost.
    """
    deadline = time.monotonic() + limits.INLINE_WAIT.total_seconds()
    try:
        with _turn(calls_model=asking.is_set() and not rules_only):
            for id in thread_ids:
                while pipeline.has_work(id):
                    if (left := timedelta(seconds=deadline - time.monotonic())) <= timedelta():
                        raise runs.Busy
                    pipeline.run_once(id, Trigger.INLINE, patience=left, rules_only=rules_only)
                job.forget_failures(id)
    except runs.Busy:
        return Waited(Standing.PENDING, _("The rest is being read in the background."))
    except Failure as failure:
        return Waited(Standing.FAILED, failure.detail)
    except Exception:
        # What the caller sent is stored by now, which an error for the whole request would deny.
        logger.exception("A run that a caller waited for failed.")
        return Waited(Standing.FAILED, _("The run failed. The server's log says why."))
    return Waited(Standing.DONE)


@contextmanager
def _turn(*, calls_model: bool) -> Iterator[None]:
    if calls_model and not _model_calls.acquire(blocking=False):
        raise runs.Busy
    try:
        yield
    finally:
        if calls_model:
            _model_calls.release()


def _reopen(actor: Actor, thread: Thread) -> None:
    archived.restore(actor, [thread])
    locks.lock_memory(actor.workspace_id, thread.subject_id)
    said = Message.objects.filter(thread=thread, role=Speaker.USER, awaits_consolidation=False)
    said.filter(withheld=False, off_record=False).update(awaits_consolidation=True)
    audit.log(actor, "thread.reread", thread.id, thread.subject_id)
