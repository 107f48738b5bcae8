"""Deleting exports' files. Each goes before the row that knows of it."""

import time
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from agents.core import limits
from agents.execution.artifacts import storage
from agents.jobs.kinds import Progress
from agents.jobs.queue import enqueue
from agents.transfer.models import Export, ExportFile

JOB = "discard_exports"
_TURN_SECONDS = 5


def discard(workspace_id: UUID, files: QuerySet[ExportFile]) -> None:
    """Call it in a transaction."""
    if files.update(is_discarded=True):
        enqueue(workspace_id, JOB, workspace_id)


def run(workspace_id: UUID, _target_id: UUID) -> Progress:
    return delete(ExportFile.objects.filter(workspace_id=workspace_id, is_discarded=True))


def delete(files: QuerySet[ExportFile]) -> Progress:
    """The row of a file that its job may yet write stays, in case that job then crashes."""
    deadline = time.monotonic() + _TURN_SECONDS
    jobs_have_ended = timezone.now() - 2 * limits.LONG_JOB_TIME
    for file in files.order_by("-is_whole", "id"):
        if time.monotonic() > deadline:
            return Progress.MORE
        storage.delete(file.id)
        row = ExportFile.with_hidden.filter(id=file.id)
        if file.is_whole or file.created_at < jobs_have_ended:
            row.delete()
        else:
            row.filter(erasure_id=file.erasure_id).update(erasure_id=None, is_discarded=True)
    return Progress.DONE


def discard_expired() -> None:
    now = timezone.now()
    expired = ExportFile.objects.filter(export__expires_at__lte=now)
    due = expired | ExportFile.objects.filter(is_discarded=True)
    open_ones = due.filter(workspace__erasure_id=None)
    for workspace_id in set(open_ones.values_list("workspace_id", flat=True)):
        with transaction.atomic():
            discard(workspace_id, due.filter(workspace_id=workspace_id))
    Export.objects.filter(expires_at__lt=now - limits.EXPORT_LISTED, files=None).delete()
