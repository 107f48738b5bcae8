"""Storing an artifact: first a row that says a file may exist, then the file, then the artifact.

So a crash at any point leaves no file that the database does not know of.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from io import BytesIO
from typing import Any
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from agents.access import audit, locks
from agents.access.actor import Actor
from agents.access.models import Subject
from agents.access.roles import Right
from agents.core import limits
from agents.core.errors import Erased, Invalid, Mismatch, TooLarge, Unavailable
from agents.execution.artifacts import storage
from agents.execution.artifacts.survey import Survey
from agents.execution.models import Artifact, Task, Upload
from agents.execution.tasks import journal
from agents.execution.tasks.writing import require_open, require_room, task_to_join
from agents.execution.vocabulary import TaskAct

ANY_BYTES = "application/octet-stream"
_BLOCKS_BETWEEN_LOOKS = 32
_TIDIED_AT_ONCE = 500


@dataclass(frozen=True, kw_only=True)
class Draft:
    name: str
    size: int
    task: str | None = None
    subject: str | None = None
    thread: str | None = None
    sha256: str | None = None
    media_type: str = ANY_BYTES
    charset: str = ""


@dataclass(frozen=True)
class Received:
    """A file that is in the storage. It stays there only if `keep` commits."""

    actor: Actor
    id: UUID
    draft: Draft
    survey: Survey

    @transaction.atomic
    def keep(self) -> Artifact:
        actor = self.actor
        locks.join_writers(actor.workspace_id)
        if not Upload.objects.filter(id=self.id, abandoned=False).delete()[0]:
            raise _erased()
        task, subject, thread = _place(actor, self.draft, self.id)
        artifact = Artifact.objects.create(
            id=self.id,
            workspace_id=actor.workspace_id,
            actor_type=actor.party.type,
            actor_id=actor.party.id,
            name=self.draft.name,
            media_type=self.draft.media_type,
            task=task,
            subject=subject,
            thread_name=thread,
            **self.survey.facts(),
        )
        audit.log(actor, "artifact.create", artifact.id, artifact.subject_id)
        return artifact


def store_artifact(actor: Actor, content: bytes, **described: Any) -> Artifact:
    """For what is in memory already. `described` are the fields of a `Draft`."""
    with receive(actor, Draft(size=len(content), **described), BytesIO(content)) as received:
        return received.keep()


@contextmanager
def receive(actor: Actor, draft: Draft, body: storage.Readable) -> Iterator[Received]:
    """Whatever can be refused without the body is refused before it is read."""
    upload_id, survey = _begin(actor, draft), Survey(draft.charset)
    try:
        try:
            storage.save(upload_id, _watched(upload_id, surveyed(body, draft.size, survey)))
        except Unavailable:
            _require_wanted(upload_id)  # An erasure takes the file from under its writer.
            raise
        if draft.sha256 not in (None, survey.sha256):
            detail = f"The body's SHA-256 is {survey.sha256}. Nothing was stored."
            raise Mismatch(detail, field="sha256", code="sha256_mismatch")
        yield Received(actor, upload_id, draft, survey)
    finally:
        with suppress(Unavailable):  # The row stays, for `discard_stale`.
            discard(upload_id)


def surveyed(body: storage.Readable, size: int, survey: Survey) -> Iterator[bytes]:
    for block in arriving(body, size):
        survey.add(block)
        yield block


def arriving(body: storage.Readable, size: int) -> Iterator[bytes]:
    deadline = time.monotonic() + limits.ARTIFACT_UPLOAD_TIME.total_seconds()
    try:
        for block in storage.in_blocks(body, size):
            if time.monotonic() > deadline:
                detail = f"An upload may take {limits.ARTIFACT_UPLOAD_TIME} at most."
                raise Invalid(detail, code="incomplete_body")
            yield block
    except (EOFError, OSError):
        detail = f"The body ended before its Content-Length of {size:,} bytes. Nothing was stored."
        raise Invalid(detail, code="incomplete_body") from None


def discard_stale() -> None:
    """Deletes what crashed uploads left."""
    long_ago = timezone.now() - limits.UNFINISHED_UPLOAD_LIFETIME
    stale = Upload.objects.filter(started_at__lt=long_ago).values_list("id", flat=True)
    for upload_id in stale[:_TIDIED_AT_ONCE]:
        discard(upload_id)


@transaction.atomic
def _begin(actor: Actor, draft: Draft) -> UUID:
    actor.require(Right.CONVERSE)
    if draft.size > limits.ARTIFACT_BYTES:
        raise TooLarge(f"An artifact may be {limits.ARTIFACT_BYTES:,} bytes at most.")
    locks.join_writers(actor.workspace_id)
    upload = Upload(workspace_id=actor.workspace_id, task_name=draft.task or "")
    # A rehearsal: an upload that fails must leave no new task or subject.
    with transaction.atomic():
        _task, subject, upload.thread_name = _place(actor, draft, upload.id)
        transaction.set_rollback(True)
    upload.subject_name = subject.name if subject else ""
    upload.save(force_insert=True)
    return upload.id


def _place(actor: Actor, draft: Draft, id: UUID) -> tuple[Task | None, Subject | None, str]:
    task, subject, thread = task_to_join(
        actor, task=draft.task, subject=draft.subject, thread=draft.thread
    )
    if task:
        require_open(task)
        require_room(task)
        journal.record(actor, task, TaskAct.UPDATED, {}, merged={"artifact_refs": [str(id)]})
    return task, subject, thread


def _watched(upload_id: UUID, blocks: Iterator[bytes]) -> Iterator[bytes]:
    """Stops soon after an erasure, and not only at the end of a long upload."""
    for number, block in enumerate(blocks, 1):
        if number % _BLOCKS_BETWEEN_LOOKS == 0:
            _require_wanted(upload_id)
        yield block


def _require_wanted(upload_id: UUID) -> None:
    if not Upload.objects.filter(id=upload_id, abandoned=False).exists():
        raise _erased()


def _erased() -> Erased:
    return Erased("What it belongs to was erased during the upload. Nothing was stored.")


def discard(upload_id: UUID) -> None:
    """Does nothing to a file that was kept. The update waits for a `keep` that is committing."""
    upload = Upload.objects.filter(id=upload_id)
    # With neither row, the erasure of its workspace has come and gone while the file arrived.
    if upload.update(abandoned=True) or not Artifact.with_hidden.filter(id=upload_id).exists():
        storage.delete(upload_id)
        upload.delete()
