"""An import's changes of state, which are made with its row locked, and its file."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet, Subquery
from django.utils import timezone
from django.utils.translation import gettext_noop

from agents.core import limits
from agents.execution.artifacts import storage
from agents.jobs.kinds import Progress
from agents.jobs.models import Job, Status
from agents.jobs.queue import enqueue
from agents.transfer.files.bundle import Bundle, open_bundle
from agents.transfer.importing import remarks
from agents.transfer.models import Chunk, Import, Upload
from agents.transfer.notes import Level, Note
from agents.transfer.vocabulary import BUSY, State

READ_JOB = "read_import"
WORK_JOB = "import"

FILE_MISSING = gettext_noop("The uploaded file is missing from the storage. Upload it again.")
ERASED_MEANWHILE = Note(
    "erased_meanwhile",
    gettext_noop(
        "Something that the file may hold was erased, so the file was deleted. Upload it again "
        "to import the rest."
    ),
    level=Level.NOTICE,
)
MERGED_MEANWHILE = Note(
    "merged_meanwhile",
    gettext_noop(
        "One of its subjects was merged into another, and the rest of the file would have brought "
        "it back. To import the rest, upload the file again with the new name."
    ),
    level=Level.NOTICE,
)
_EXPIRED = Note(
    "expired",
    gettext_noop("Nobody started the import in time, so the file was deleted."),
    level=Level.NOTICE,
)
_ABANDONED = Note(
    "expired",
    gettext_noop("Its job failed and nobody retried it in time, so the file was deleted."),
    level=Level.NOTICE,
)
_SILENT_FOR = timedelta(minutes=5)
_CHUNKS_AT_ONCE = 200


def save(job: Import, *fields: str) -> None:
    job.touched_at = timezone.now()
    job.save(update_fields=[*fields, "touched_at"])


def queue(job: Import) -> None:
    enqueue(job.workspace_id, READ_JOB if job.state == State.READING else WORK_JOB, job.id)


def read_anew(job: Import) -> None:
    job.state, job.attempt = State.READING, None
    job.counts, job.items, job.share_read = {}, 0, 0
    save(job, "state", "attempt", "counts", "items", "share_read")
    job.remarks.all().delete()
    Upload.objects.filter(job=job).update(samples=[], subjects=[])
    queue(job)


def begin(job: Import, *, by_worker: bool = True) -> None:
    job.state, job.started_at = State.RUNNING, timezone.now()
    save(job, "state", "started_at")
    if by_worker:
        queue(job)


def stop(job: Import, why: Note | None = None) -> None:
    """What it has stored stays, and can be undone."""
    if why:
        remarks.record(job, [why], is_fatal=True)
    end(job, State.CANCELLED)
    queue(job)


def end(job: Import, state: State) -> None:
    """Nothing of the file is shown from here on. `delete_file` does the rest."""
    job.state, job.finished_at = state, timezone.now()
    save(job, "state", "finished_at")
    job.remarks.update(values=[])
    Upload.objects.filter(job=job).update(is_discarded=True, samples=[], subjects=[])


@contextmanager
def opened(job: Import, upload: Upload) -> Iterator[Bundle]:
    with storage.on_disk(upload) as path, open_bundle(path, job.name, job.chosen.encoding) as files:
        yield files


def delete_file(upload_id: UUID) -> Progress:
    """Outside any transaction. The file goes before the row that knows of it."""
    batch = Chunk.objects.filter(upload=upload_id).values("id")[:_CHUNKS_AT_ONCE]
    if Chunk.objects.filter(id__in=batch).delete()[0] == _CHUNKS_AT_ONCE:
        return Progress.MORE
    storage.delete(upload_id)
    storage.delete_copies(upload_id)
    Upload.with_hidden.filter(id=upload_id).only("id").delete()
    return Progress.DONE


def stalled(imports: QuerySet[Import]) -> QuerySet[Import]:
    """Those whose latest job has failed, and waits for a person to retry it."""
    latest = Job.objects.filter(target_id=OuterRef("id")).order_by("-id").values("status")[:1]
    return imports.alias(latest=Subquery(latest)).filter(state__in=BUSY, latest=Status.FAILED)


def tidy() -> None:
    """Ends what nobody started, and hands to a worker what a command left unfinished."""
    now, imports = timezone.now(), Import.objects.select_for_update(no_key=True, skip_locked=True)
    long_ago = now - limits.UPLOAD_LIFETIME
    with_files = imports.filter(id__in=Upload.objects.values("job"))
    waiting = [State.RECEIVING, State.READY, State.UNREADABLE]
    jobs = Job.objects.filter(target_id=OuterRef("id")).exclude(status=Status.SUCCEEDED)
    with transaction.atomic():
        for job in with_files.filter(state__in=waiting, created_at__lt=long_ago):
            stop(job, _EXPIRED)
        unfinished = with_files.filter(state__in=[State.READING, State.RUNNING])
        for job in stalled(unfinished).filter(touched_at__lt=long_ago):
            stop(job, _ABANDONED)
        for job in imports.filter(~Exists(jobs), state__in=BUSY, touched_at__lt=now - _SILENT_FOR):
            queue(job)
    for id in Upload.objects.filter(is_discarded=True).values_list("id", flat=True):
        delete_file(id)
