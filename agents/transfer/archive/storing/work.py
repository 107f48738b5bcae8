"""A task with its journal and its operations, or an operation that has no task."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import timedelta
from typing import Any
from uuid import UUID

from django.db.models import Model
from django.utils import timezone

from agents.access import locks
from agents.access.secrets import hash_secret, new_secret
from agents.consolidation.models import Lesson
from agents.core.ids import fingerprint
from agents.erasure.tombstones import buried_among
from agents.execution import models as work
from agents.execution.checks.configuring import check_for
from agents.execution.models import Artifact, Operation, Task, TaskEvent
from agents.execution.operations.starting import intent_of, name_stone
from agents.execution.tasks import following
from agents.execution.tasks.reading import artifact_ids
from agents.execution.tasks.state import PENDING
from agents.execution.tasks.writing import lock_named
from agents.execution.vocabulary import UNRESOLVED
from agents.execution.vocabulary import Outcome as Effect
from agents.memory.models import Record
from agents.transfer.archive import rows, undoing
from agents.transfer.archive.converting import model_of
from agents.transfer.archive.ids import Ids
from agents.transfer.archive.storing import base
from agents.transfer.archive.storing.base import Archived
from agents.transfer.importing.writing import Writing
from agents.transfer.items.base import Sample, mention_of_id, mention_of_thread
from agents.transfer.notes import Unfit
from agents.transfer.vocabulary import Outcome, Thing

_FILES = "artifact_refs"


class ArchivedWork(Archived, kw_only=True):
    task: rows.Task | None = None
    operations: list[rows.Operation]
    other_owners: list[rows.Subject] = []

    def counts(self) -> Mapping[Thing, int]:
        return {Thing.TASKS: int(bool(self.task)), Thing.OPERATIONS: len(self.operations)}

    def sample(self) -> Sample:
        row = self.task or self.operations[0]
        thing = Thing.TASKS if self.task else Thing.OPERATIONS
        return Sample(thing=thing, text=row.name, subject=self.subject, time=row.created_at)

    def mentions(self) -> Iterable[UUID]:
        if self.task:
            yield from (mention_of_id(self.task.id), mention_of_thread(self.task.thread_name))
        for row in self.operations:
            yield from (mention_of_id(row.id), mention_of_thread(row.thread_name))

    def write(self, writing: Writing) -> None:
        """An operation is stored even if its task can't be, since it must block a repeat."""
        ids = Ids(writing.job.workspace_id)
        if self.task and ids.erased([self.task.id]):
            raise base.ERASED.refusal()
        subjects = self._subjects(writing, ids)
        stones = {row.id: name_stone(ids.workspace_id, row.name) for row in self.operations}
        if stones:
            locks.lock_names(*sorted(stones.values()))
        task, is_new = self._task(writing, ids, subjects)
        fresh = self._new_operations(writing, ids, stones, subjects)
        added = _add_operations(writing, ids, fresh, task, subjects)
        if task and self.task and is_new:
            _add_journal(ids, task, self.task)
            waits_in_vain = self.task.pending_operation_id and not task.pending_operation_id
            if waits_in_vain:
                following.follow(writing.system, task, None)
        elif task:
            for operation in (each for each in added if each.outcome in UNRESOLVED):
                following.follow(writing.system, task, operation)

    def _subjects(self, writing: Writing, ids: Ids) -> dict[UUID | None, UUID | None]:
        """Without those that were erased here."""
        found: dict[UUID | None, UUID | None] = {None: None}
        if self.owner and (subject := base.subject_for(writing, ids, self.owner)):
            found[self.owner.id] = subject.id
        for owner in self.other_owners:
            with suppress(Unfit):
                subject = base.subject_for(writing, ids, owner)
                found[owner.id] = subject.id if subject else None
        return found

    def _task(
        self, writing: Writing, ids: Ids, subjects: dict[UUID | None, UUID | None]
    ) -> tuple[Task | None, bool]:
        if (row := self.task) is None:
            return None, False
        if namesake := lock_named(writing.system, row.name):
            if ids.here(Task, [row.id]).get(row.id) != namesake.id:
                self.leave_out(writing, Thing.TASKS, base.NAME_TAKEN)
                return None, False
            is_all_here = bool(ids.here(TaskEvent, [row.events[-1].id]))
            self.count_as_here(writing, Thing.TASKS, is_all_here=is_all_here)
            return namesake, False
        task = model_of(
            Task,
            row,
            id=ids.place([row.id])[row.id],
            workspace_id=ids.workspace_id,
            subject_id=subjects[row.subject_id],
            pending_operation_id=None,
            last_event=len(row.events),
        )
        task.save(force_insert=True)
        writing.made(undoing.TASK, task.id, version=task.last_event)
        writing.tally(Thing.TASKS, Outcome.CREATED)
        return task, True

    def _new_operations(
        self,
        writing: Writing,
        ids: Ids,
        stones: dict[UUID, UUID],
        subjects: dict[UUID | None, UUID | None],
    ) -> list[rows.Operation]:
        names = [row.name for row in self.operations]
        named = Operation.objects.filter(workspace_id=ids.workspace_id, name__in=names)
        versions = dict(named.values_list("name", "version"))
        here, buried = ids.here(Operation, stones), buried_among(stones.values())
        fresh = []
        for row in self.operations:
            if row.id in here:
                is_all_here = versions.get(row.name, 0) >= row.version
                self.count_as_here(writing, Thing.OPERATIONS, is_all_here=is_all_here)
            elif row.name in versions:
                self.leave_out(writing, Thing.OPERATIONS, base.NAME_TAKEN)
            elif stones[row.id] in buried or row.subject_id not in subjects:
                self.leave_out(writing, Thing.OPERATIONS, base.ERASED)
            else:
                fresh.append(row)
        return fresh


def _add_operations(
    writing: Writing,
    ids: Ids,
    fresh: list[rows.Operation],
    task: Task | None,
    subjects: dict[UUID | None, UUID | None],
) -> list[Operation]:
    history = [each for row in fresh for each in _history_of(row)]
    placed = ids.place([*(row.id for row in fresh), *(each.id for _model, each, _more in history)])
    authors = ids.authors(each.actor_id for _model, each, _more in history)
    added = []
    for row in fresh:
        operation = model_of(
            Operation,
            row,
            id=placed[row.id],
            workspace_id=ids.workspace_id,
            subject_id=subjects[row.subject_id],
            task_id=task.id if task else None,
            fingerprint=intent_of(ids.workspace_id, row.action, row.arguments),
            attempt_count=len(row.attempts),
        )
        if row.outcome == Effect.UNKNOWN and check_for(operation):
            operation.next_check_at = timezone.now()
        operation.save(force_insert=True)
        for model, each, more in _history_of(row):
            own = {"id": placed[each.id], "actor_id": authors[each.actor_id], **more}
            child = model_of(model, each, workspace_id=ids.workspace_id, operation=operation, **own)
            child.save(force_insert=True)
        writing.made(undoing.OPERATION, operation.id, version=undoing.acts_on(operation))
        added.append(operation)
    writing.tally(Thing.OPERATIONS, Outcome.CREATED, len(added))
    return added


def _history_of(row: rows.Operation) -> Iterable[tuple[type[Model], Any, dict[str, Any]]]:
    """Each row with its model, and the columns that an archive does not hold."""
    for attempt in row.attempts:
        lease = timedelta(seconds=attempt.lease_seconds)
        yield work.Attempt, attempt, {"lease": lease, "token_hash": hash_secret(new_secret())}
    for receipt in row.receipts:
        same = fingerprint(receipt.attempt, receipt.outcome, receipt.body, receipt.source)
        yield work.Receipt, receipt, {"fingerprint": same}
    yield from ((work.Finding, finding, {}) for finding in row.findings)
    yield from ((work.Decision, decision, {}) for decision in row.decisions)


def _add_journal(ids: Ids, task: Task, row: rows.Task) -> None:
    changes = [change for event in row.events for change in (event.assigned, event.merged)]
    texts = [*row.artifact_refs, *(text for change in changes for text in _names_in(change))]
    named = artifact_ids(texts)
    parts = [*row.lesson.parts, *row.lesson.proofs] if row.lesson else []
    ours = ids.foresee([Operation, Artifact], {*named.values(), *parts})
    renamed = {text: str(ours[id]) for text, id in named.items() if ours[id] != id}
    operations = ids.here(
        Operation, [row.pending_operation_id, *(e.operation_id for e in row.events)]
    )
    placed = ids.place(event.id for event in row.events)
    authors = ids.authors(event.actor_id for event in row.events)
    TaskEvent.objects.bulk_create(
        (
            model_of(
                TaskEvent,
                event,
                id=placed[event.id],
                workspace_id=ids.workspace_id,
                task=task,
                actor_id=authors[event.actor_id],
                operation_id=event.operation_id and operations.get(event.operation_id),
                assigned=_with_names(event.assigned, renamed),
                merged=_with_names(event.merged, renamed),
            )
            for event in row.events
        ),
        batch_size=500,
    )
    task.pending_operation_id = row.pending_operation_id and operations.get(
        row.pending_operation_id
    )
    task.artifact_refs = [renamed.get(text, text) for text in row.artifact_refs]
    task.save(update_fields=["pending_operation", _FILES])
    if lesson := row.lesson:
        records = ids.refer(Record, [lesson.episode_id, lesson.procedure_id])
        Lesson.objects.create(
            workspace_id=ids.workspace_id,
            task=task,
            parts=[ours[id] for id in lesson.parts],
            proofs=[ours[id] for id in lesson.proofs],
            episode_id=lesson.episode_id and records[lesson.episode_id],
            procedure_id=lesson.procedure_id and records[lesson.procedure_id],
            is_first=lesson.is_first,
        )


def _names_in(change: dict[str, Any]) -> list[str]:
    files = change.get(_FILES)
    names = [change.get(PENDING), *(files if isinstance(files, list) else ())]
    return [name for name in names if isinstance(name, str)]


def _with_names(change: dict[str, Any], renamed: dict[str, str]) -> dict[str, Any]:
    def ours(value: Any) -> Any:
        if isinstance(value, list):
            return [ours(each) for each in value]
        return renamed.get(value, value) if isinstance(value, str) else value

    return {path: ours(v) if path in (PENDING, _FILES) else v for path, v in change.items()}
