"""The job that stores an import's items. Each commits with its count, so none is stored twice."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from uuid import UUID

from django.db import InterfaceError, OperationalError, transaction
from django.utils.translation import gettext_noop

from agents.access import locks
from agents.core.errors import Refusal, Unavailable, WorkspaceErased
from agents.jobs.kinds import Progress
from agents.transfer.files.bundle import Bundle
from agents.transfer.formats import known
from agents.transfer.importing import assigning, chunks, lifecycle, remarks, undoing
from agents.transfer.importing.survey import tally
from agents.transfer.importing.writing import Writing
from agents.transfer.items.base import Item
from agents.transfer.models import Chunk, Import, Upload
from agents.transfer.notes import Note
from agents.transfer.vocabulary import Outcome, State

logger = logging.getLogger(__name__)

_TURN_SECONDS = 2.0
_WORK_PER_FETCH = 5
_FAILED = gettext_noop("This could not be stored. The server's log has the cause.")
_WORTH_ANOTHER_TRY = (OperationalError, InterfaceError, Unavailable, WorkspaceErased)


class _Overtaken(Exception):
    """The import was stopped, or another attempt has stored this item."""


def run(_workspace_id: UUID, import_id: UUID) -> Progress:
    job = Import.objects.defer("mentioned_subjects").filter(id=import_id).first()
    if job is None:
        return Progress.DONE
    deadline = time.monotonic() + _TURN_SECONDS
    if job.state == State.RUNNING:
        with suppress(_Overtaken):
            _store_until(job, deadline)
        return Progress.MORE
    upload = Upload.objects.filter(job=job, is_discarded=True).first()
    if upload and lifecycle.delete_file(upload.id) is Progress.MORE:
        return Progress.MORE
    if job.state == State.ASSIGNING:
        return assigning.assign_until(job, deadline)
    return undoing.undo_until(job, deadline) if job.state == State.UNDOING else Progress.DONE


def _store_until(job: Import, deadline: float) -> None:
    known.formats()  # Their kinds of item are defined when they are imported.
    with ExitStack() as stack:

        @cache
        def bundle() -> Bundle:
            nonlocal deadline
            began = time.monotonic()
            files = stack.enter_context(lifecycle.opened(job, Upload.objects.get(job=job)))
            # From a bucket, each turn fetches the whole file, and must not be spent on that alone.
            deadline += _WORK_PER_FETCH * (time.monotonic() - began)
            return files

        for item in _remaining(job):
            _store(job, item, bundle)
            if time.monotonic() > deadline:
                return
    with _locked(job) as current:
        lifecycle.end(current, State.DONE)


def _remaining(job: Import) -> Iterator[Item]:
    while job.items_done < job.items:
        begun = Chunk.objects.filter(upload__job=job, first__lte=job.items_done)
        chunk = begun.defer("mentions").order_by("first").last()
        lines = chunks.unpacked(bytes(chunk.body))[job.items_done - chunk.first :] if chunk else []
        if not lines:  # It was stopped, and its chunks are being deleted.
            raise _Overtaken
        yield from map(chunks.from_line, lines)


def _store(job: Import, item: Item, bundle: Callable[[], Bundle]) -> None:
    writing = Writing(job, bundle)
    try:
        with item.prepared(writing), _locked(job) as current:
            item.write(writing)
            _account_for(current, writing)
    except (_Overtaken, *_WORTH_ANOTHER_TRY):
        raise
    except Exception as error:
        # One item must not keep the rest of the file out.
        writing = Writing(job, bundle, notes=[_why_not(error, item)])
        for thing, count in item.counts().items():
            writing.tally(thing, Outcome.SKIPPED, count)
        with _locked(job) as current:
            _account_for(current, writing)
    job.items_done += 1


def _why_not(error: Exception, item: Item) -> Note:
    if isinstance(error, Refusal):
        return remarks.refused(error, item.place)
    logger.error("An import could not store a %s.", type(item).__name__, exc_info=error)
    return Note("not_stored", _FAILED, item.place)


def _account_for(job: Import, writing: Writing) -> None:
    for (thing, outcome), count in writing.counts.items():
        tally(job.counts, {thing: count}, outcome)
    if writing.notes:
        remarks.record(job, writing.notes)
    job.items_done += 1
    lifecycle.save(job, "counts", "items_done")


@contextmanager
def _locked(job: Import) -> Iterator[Import]:
    same = Import.objects.filter(id=job.id, state=State.RUNNING, items_done=job.items_done)
    with transaction.atomic():
        locks.join_writers(job.workspace_id)
        current = same.select_for_update(no_key=True).only("counts", "items_done").first()
        if current is None:
            raise _Overtaken
        yield current
