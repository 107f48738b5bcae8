"""One run: capture, select, extract, and then reconcile, write and index in one transaction."""

import time
from contextlib import suppress
from datetime import timedelta
from uuid import UUID

from agents.consolidation import capture, extraction, runs, selection, writing
from agents.consolidation.model import asking
from agents.consolidation.models import Run
from agents.consolidation.privacy.choices import choices_of
from agents.consolidation.vocabulary import Fallback, Stage, Trigger
from agents.core.logs import type_name
from agents.jobs.kinds import Failure
from agents.threads.models import Thread

_POLL_SECONDS = 0.05


def has_work(thread_id: UUID) -> bool:
    return capture.waiting().filter(thread_id=thread_id, thread__subject__isnull=False).exists()


def model_time() -> timedelta:
    return asking.time_allowed() if asking.is_set() else timedelta()


def run_once(
    thread_id: UUID, trigger: Trigger, *, patience: timedelta, rules_only: bool = False
) -> None:
    """Read a batch of the thread's waiting messages.

    Raises `runs.Busy` if the subject's current run outlasts the patience.
    """
    thread = Thread.objects.select_related("subject").filter(id=thread_id).first()
    if thread is None or thread.subject_id is None:
        return
    with suppress(runs.Overtaken):
        run = _begin(thread, trigger, patience)
        try:
            _go_through(run, thread, rules_only)
        except Exception as error:
            runs.fail(run, error.detail if isinstance(error, Failure) else type_name(type(error)))
            raise


def _begin(thread: Thread, trigger: Trigger, patience: timedelta) -> Run:
    deadline = time.monotonic() + patience.total_seconds()
    while time.monotonic() < deadline:
        with suppress(runs.Busy):
            return runs.begin(thread, trigger, waits=model_time())
        time.sleep(_POLL_SECONDS)
    return runs.begin(thread, trigger, waits=model_time())


def _go_through(run: Run, thread: Thread, rules_only: bool) -> None:
    assert thread.subject_id is not None
    if not (messages := capture.capture(thread.id)):
        runs.drop(run)  # The run that this one waited for has read them.
        return
    run.stage, run.messages = Stage.SELECT, len(messages)
    choices = choices_of(thread.subject_id)
    batch = selection.select(messages, choices)
    run.stage = Stage.EXTRACT
    if asking.is_set() and rules_only:
        run.fallback = Fallback.ASKED
    elif asking.is_set():
        batch = extraction.with_model(run, batch, choices)
    run.stage = Stage.RECONCILE
    writing.write(run, thread, batch)
