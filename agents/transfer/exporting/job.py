"""Making an export's file: first a row that says a file may exist, then the file.

It is drafted in a temporary file with no name, of which a crash leaves nothing. An erasure marks
the row, and the job looks at that as it goes and once more, with erasures locked out, at its end.
"""

import errno
import hashlib
import io
import tempfile
import time
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from typing import IO, Any
from uuid import UUID

from django.db import connection, transaction
from django.db.models import QuerySet
from django.utils import timezone, translation

from agents.access import locks
from agents.core import limits
from agents.core.errors import Refusal, TooLarge
from agents.execution.artifacts import storage
from agents.jobs.kinds import Failure, Progress
from agents.transfer.exporting import contents, discarding
from agents.transfer.exporting.vocabulary import UNFINISHED, Reason, Status
from agents.transfer.models import Export, ExportFile

SECONDS_BETWEEN_LOOKS = 1.0


class _Unwanted(Exception):
    """The export was withdrawn or removed, or another attempt has taken over."""


class _Attempt:
    def __init__(self, export: Export, file: ExportFile) -> None:
        self.export, self.file = export, file
        self._checked_at = time.monotonic()
        self._has_committed = not connection.in_atomic_block

    @property
    def wanted(self) -> QuerySet[ExportFile]:
        rows = ExportFile.objects.filter(id=self.file.id, is_discarded=False)
        return rows.filter(workspace__erasure_id=None)

    def make(self) -> None:
        export = self.export
        with tempfile.TemporaryFile(buffering=0) as raw, _Draft(raw, self) as draft:
            with translation.override(export.language):
                counts = contents.write(
                    export.requester, export.subject, export.format, draft, export.delimiter
                )
            size = draft.seek(0, io.SEEK_END)
            draft.seek(0)
            digest = hashlib.file_digest(draft, "sha256").hexdigest()
            self.check(size)
            storage.save(self.file.id, self._blocks(draft, size))
        self._keep(size, digest, counts)

    def check_if_due(self, size: int) -> None:
        if time.monotonic() - self._checked_at < SECONDS_BETWEEN_LOOKS:
            return
        if connection.in_atomic_block and self._has_committed:
            # An archive is read from a snapshot, in which no erasure would ever show.
            with ThreadPoolExecutor(1) as aside:
                aside.submit(self._check_and_disconnect, size).result()
        else:
            self.check(size)

    def check(self, size: int) -> None:
        """Stops if the export is no longer wanted, and otherwise notes its progress."""
        if not self.wanted.exists():
            raise _Unwanted
        Export.objects.filter(id=self.export.id, state=Status.RUNNING).update(size=size)
        self._checked_at = time.monotonic()

    def fail(self, reason: Reason) -> None:
        running = Export.objects.filter(id=self.export.id, state=Status.RUNNING)
        running.update(state=Status.FAILED, cause=reason, size=0, finished_at=timezone.now())

    def clean_up(self) -> None:
        """With no row, the erasure of its workspace has come and gone meanwhile."""
        row = ExportFile.with_hidden.filter(id=self.file.id)
        if row.filter(is_whole=False).update(is_discarded=True) or not row.exists():
            storage.delete(self.file.id)
            row.delete()

    def _check_and_disconnect(self, size: int) -> None:
        with closing(connection):
            self.check(size)

    def _blocks(self, draft: IO[bytes], size: int) -> Iterator[bytes]:
        draft.seek(0)
        for block in storage.in_blocks(draft, size):
            self.check_if_due(size)
            yield block

    @transaction.atomic
    def _keep(self, size: int, digest: str, counts: Mapping[str, int]) -> None:
        locks.join_writers(self.export.workspace_id)
        export, now = Export.objects.filter(id=self.export.id), timezone.now()
        export.select_for_update().first()
        if not self.wanted.update(is_whole=True, size=size):
            raise _Unwanted
        export.update(
            state=Status.READY,
            size=size,
            sha256=digest,
            counts=dict(counts),
            finished_at=now,
            expires_at=now + limits.EXPORT_LIFETIME,
        )


class _Draft(io.BufferedRandom):
    """A file that stops its writer once it is too large, or no longer wanted."""

    def __init__(self, raw: Any, attempt: _Attempt) -> None:
        super().__init__(raw)
        self._attempt, self._has_stopped = attempt, False

    def write(self, buffer: Any, /) -> int:
        written = super().write(buffer)
        # Only once, since a ZIP that is being abandoned still writes its ending.
        if not self._has_stopped:
            self._has_stopped = True
            if self.tell() > limits.EXPORT_BYTES:
                raise TooLarge(str(Reason.TOO_LARGE.label))
            self._attempt.check_if_due(self.tell())
            self._has_stopped = False
        return written


def run(workspace_id: UUID, export_id: UUID) -> Progress:
    begun = _begin(workspace_id, export_id)
    if begun is None:
        return Progress.DONE
    attempt = _Attempt(*begun)
    try:
        attempt.make()
    except TooLarge:
        attempt.fail(Reason.TOO_LARGE)
    except (_Unwanted, Refusal, OSError) as error:
        # An erasure also takes rows and files from under their reader.
        if attempt.wanted.exists():
            if isinstance(error, OSError) and error.errno == errno.ENOSPC:
                raise Failure("The worker's temporary folder is full.") from None
            raise
    finally:
        attempt.clean_up()
    return Progress.DONE


@transaction.atomic
def _begin(workspace_id: UUID, export_id: UUID) -> tuple[Export, ExportFile] | None:
    """An erasure is over before this, or else finds the export running."""
    locks.join_writers(workspace_id)
    exports = Export.objects.filter(id=export_id, expires_at__gt=timezone.now())
    unfinished = exports.filter(state__in=UNFINISHED).select_related("subject")
    export = unfinished.select_for_update(of=["self"]).first()
    if export is None:
        return None
    exports.update(state=Status.RUNNING, size=0)
    discarding.discard(workspace_id, ExportFile.objects.filter(export=export))
    return export, ExportFile.objects.create(workspace_id=workspace_id, export=export)
