"""The job that reads an upload, and leaves its items in chunks with a preview of them."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from uuid import UUID

from django.db import transaction

from agents.access import locks
from agents.core.ids import new_id
from agents.execution.artifacts import storage
from agents.jobs.kinds import Progress
from agents.transfer.files.bundle import Bundle
from agents.transfer.importing import chunks, lifecycle
from agents.transfer.importing.survey import Survey
from agents.transfer.items.base import Item
from agents.transfer.models import Chunk, Import, Upload
from agents.transfer.notes import Unreadable
from agents.transfer.vocabulary import State

_CHUNK_ITEMS = 500
_CHUNK_BYTES = 1024 * 1024
_CHUNK_SECONDS = 1  # so that progress shows


class _Overtaken(Exception):
    """The import was stopped, or another reading has begun."""


def run(_workspace_id: UUID, import_id: UUID) -> Progress:
    attempt = new_id()
    reading = Import.objects.filter(id=import_id, state=State.READING)
    if reading.update(attempt=attempt, share_read=0):
        with suppress(_Overtaken):
            _read(import_id, attempt)
    return Progress.DONE


def _read(import_id: UUID, attempt: UUID) -> None:
    with _locked(import_id, attempt) as (job, upload):
        upload.chunks.all().delete()
    assert upload.digest is not None
    survey = Survey(job.chosen, upload.digest)
    try:
        with lifecycle.opened(job, upload) as bundle:
            for chunk in _in_chunks(survey.go_through(bundle)):
                _keep(import_id, attempt, chunk, bundle)
    except Unreadable as unreadable:
        survey.give_up(unreadable)
    except (storage.FileMissing, storage.FileChanged):
        survey.give_up(Unreadable("file_missing", lifecycle.FILE_MISSING))
    with _locked(import_id, attempt) as (job, upload):
        _finish(job, upload, survey)


def _in_chunks(items: Iterator[Item]) -> Iterator[Chunk]:
    first = 0
    while True:
        lines, size, mentions = [], 0, set[UUID]()
        deadline = time.monotonic() + _CHUNK_SECONDS
        for item in items:
            lines.append(chunks.as_line(item))
            size += len(lines[-1])
            mentions.update(item.mentions())
            if len(lines) >= _CHUNK_ITEMS or size >= _CHUNK_BYTES or time.monotonic() > deadline:
                break
        if not lines:
            return
        yield Chunk(first=first, body=chunks.packed(lines), mentions=list(mentions))
        first += len(lines)


def _keep(import_id: UUID, attempt: UUID, chunk: Chunk, bundle: Bundle) -> None:
    with _locked(import_id, attempt) as (job, upload):
        if set(upload.erased_meanwhile).isdisjoint(chunk.mentions):
            chunk.upload = upload
            chunk.save(force_insert=True)
            job.share_read = bundle.share_read
            lifecycle.save(job, "share_read")
        else:
            lifecycle.stop(job, lifecycle.ERASED_MEANWHILE)


def _finish(job: Import, upload: Upload, survey: Survey) -> None:
    job.remarks.all().delete()
    survey.remarks.save(job)
    upload.samples, upload.subjects = survey.samples, survey.first_subjects
    upload.save(update_fields=["samples", "subjects"])
    job.state = State.READY if survey.is_readable else State.UNREADABLE
    job.format, job.items, job.counts = survey.format, survey.items, survey.counts
    job.mentioned_subjects = list(survey.subjects.values())
    job.stand_in = survey.stand_in if survey.stand_in in survey.subjects else ""
    lifecycle.save(job, "state", "format", "items", "counts", "mentioned_subjects", "stand_in")
    if survey.is_readable and job.starts_unasked:
        lifecycle.begin(job)
    elif not survey.is_readable and upload.erased_meanwhile:
        lifecycle.stop(job, lifecycle.ERASED_MEANWHILE)


@contextmanager
def _locked(import_id: UUID, attempt: UUID) -> Iterator[tuple[Import, Upload]]:
    reading = Import.objects.filter(id=import_id, state=State.READING, attempt=attempt)
    with transaction.atomic():
        if job := reading.only("workspace_id").first():
            locks.join_writers(job.workspace_id)
            job = reading.select_for_update(no_key=True).first()
        if job is None:
            raise _Overtaken
        yield job, Upload.objects.get(job=job)
