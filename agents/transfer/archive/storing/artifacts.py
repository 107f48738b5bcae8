"""An artifact. As with any upload, a row says that its file may exist before the file does."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from uuid import UUID

from django.db import transaction

from agents.access import locks
from agents.core.errors import Unavailable
from agents.execution.artifacts import storage, uploading
from agents.execution.artifacts.survey import Survey
from agents.execution.models import Artifact, Task, Upload
from agents.transfer.archive import rows, undoing
from agents.transfer.archive.converting import model_of
from agents.transfer.archive.ids import Ids
from agents.transfer.archive.storing import base
from agents.transfer.archive.storing.base import Archived
from agents.transfer.importing.writing import Writing
from agents.transfer.items.base import Sample, mention_of_id, mention_of_thread
from agents.transfer.vocabulary import Outcome, Thing


class ArchivedArtifact(Archived, kw_only=True):
    artifact: rows.Artifact
    # What `prepared` leaves for `write`.
    upload_id: UUID | None = None
    surveyed: dict[str, object] | None = None

    def counts(self) -> Mapping[Thing, int]:
        return {Thing.ARTIFACTS: 1}

    def sample(self) -> Sample:
        row = self.artifact
        return Sample(
            thing=Thing.ARTIFACTS, text=row.name, subject=self.subject, time=row.created_at
        )

    def mentions(self) -> Iterable[UUID]:
        row = self.artifact
        return [
            *map(mention_of_id, {row.id, row.task_id or row.id}),
            mention_of_thread(row.thread_name),
        ]

    @contextmanager
    def prepared(self, writing: Writing) -> Iterator[None]:
        self.upload_id = self._begin(writing)
        try:
            if self.upload_id and self.artifact.file:
                self._copy(writing, self.upload_id)
            yield
        finally:
            with suppress(Unavailable):  # The row stays, for `discard_stale`.
                if self.upload_id:
                    uploading.discard(self.upload_id)

    def write(self, writing: Writing) -> None:
        row, ids = self.artifact, Ids(writing.job.workspace_id)
        if ids.here(Artifact, [row.id]):
            writing.tally(Thing.ARTIFACTS, Outcome.REPEATED)
            return
        begun = Upload.objects.filter(abandoned=False)
        if not (self.upload_id and begun.filter(id=self.upload_id).delete()[0]):
            raise base.ERASED.refusal()
        subject = base.subject_for(writing, ids, self.owner)
        artifact = model_of(
            Artifact,
            row,
            id=self.upload_id,
            workspace_id=ids.workspace_id,
            subject_id=subject.id if subject else None,
            task_id=row.task_id and ids.here(Task, [row.task_id]).get(row.task_id),
            actor_id=ids.authors([row.actor_id])[row.actor_id],
            **{"encoding": ""} | (self.surveyed or {}),
        )
        artifact.save(force_insert=True)
        writing.made(undoing.ARTIFACT, artifact.id)
        writing.tally(Thing.ARTIFACTS, Outcome.CREATED)

    @transaction.atomic
    def _begin(self, writing: Writing) -> UUID | None:
        """None if there is nothing to store."""
        locks.join_writers(writing.job.workspace_id)
        row, ids = self.artifact, Ids(writing.job.workspace_id)
        if ids.here(Artifact, [row.id]) or ids.erased([row.id, row.task_id]):
            return None
        return Upload.objects.create(
            id=ids.place([row.id])[row.id],
            workspace_id=ids.workspace_id,
            subject_name=self.subject or "",
            thread_name=row.thread_name,
        ).id

    def _copy(self, writing: Writing, id: UUID) -> None:
        row, survey = self.artifact, Survey(self.artifact.encoding)
        source = next(each for each in writing.bundle().sources if each.name == row.file)
        storage.delete(id)  # It may be left from before the database was restored.
        with source.open() as body:
            storage.save(id, uploading.surveyed(body, row.size, survey))
        self.surveyed = survey.facts()
