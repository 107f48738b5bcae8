"""Reads what a completed task did, and what verifies its result."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any
from uuid import UUID

from django.db.models import Q, QuerySet

from agents.core import limits
from agents.execution.models import Artifact, Attempt, Operation, Task, TaskEvent
from agents.execution.tasks.reading import artifact_ids
from agents.execution.tasks.state import PAD
from agents.execution.vocabulary import Outcome, SettledBy, TaskAct, TaskStatus

_VALUES_READ = 100  # of one operation's arguments


@dataclass(frozen=True, kw_only=True)
class Deed:
    """An operation. Its arguments' values are read only to keep them out of what is written."""

    id: UUID
    action: str
    succeeded: bool
    verified_by: str  # a receipt, a check, or "": a person's decision verifies nothing
    argument_names: list[str]
    values: list[tuple[str, str]]  # each with the name that it was given under
    receipt_names: list[str]
    outcomes: set[str] = field(default_factory=set)  # every one that it has had


@dataclass(kw_only=True)
class Trail:
    task: Task
    ended_at: datetime
    deeds: list[Deed]
    files: list[Artifact]  # that are intact
    is_whole: bool  # False if the task did more than is read
    steps: list[Deed | str] = field(default_factory=list)  # with finished subtasks, or else phases
    questions: list[str] = field(default_factory=list)  # that a person answered
    waits: list[str] = field(default_factory=list)  # the reasons of other waits, perhaps empty

    @property
    def proofs(self) -> list[Deed]:
        return [deed for deed in self.deeds if deed.verified_by]

    @property
    def is_verified(self) -> bool:
        return bool(self.proofs or self.files)


def cited_files(task: Task) -> QuerySet[Artifact]:
    """Only its own subject's, or those of none: their names go into that subject's records."""
    ids = artifact_ids(task.artifact_refs).values()
    files = Artifact.objects.filter(workspace_id=task.workspace_id, id__in=list(ids))
    return files.filter(Q(subject=None) | Q(subject=task.subject_id)).order_by("id")


def read(task: Task, intact: Collection[UUID]) -> Trail:
    operations = task.operations.filter(Q(subject=None) | Q(subject=task.subject_id))
    latest = operations.order_by("-id")[: limits.PROCEDURE_OPERATIONS]
    deeds = [_deed(operation) for operation in latest.iterator(chunk_size=10)][::-1]
    ending = task.events.filter(act=TaskAct.TRANSITION).order_by("-number").values_list("at")
    trail = Trail(
        task=task,
        ended_at=(ending.first() or (task.updated_at,))[0],
        deeds=deeds,
        files=list(cited_files(task).filter(id__in=intact)),
        is_whole=task.last_event <= limits.PROCEDURE_EVENTS
        and len(deeds) == task.operations.count(),
    )
    if trail.is_whole:
        _follow_journal(trail)
    return trail


def _follow_journal(trail: Trail) -> None:
    deeds: dict[UUID | None, Deed] = {deed.id: deed for deed in trail.deeds}
    by_subtasks = bool(trail.task.scratchpad.get("finished_subtasks"))
    # A late receipt can end an overdue lease and settle it in one event.
    for (id,) in Attempt.objects.filter(operation__in=deeds, lapsed=True).values_list("operation"):
        deeds[id].outcomes.add(Outcome.UNKNOWN)
    question = ""
    for event in trail.task.events.order_by("number").iterator(chunk_size=20):
        assigned = event.assigned
        told = _subtasks(event) if by_subtasks else [assigned.get("phase")]
        trail.steps += (step for step in told if step and isinstance(step, str))
        question = assigned.get("question", question)
        if deed := deeds.get(event.operation_id):
            deed.outcomes.add(event.outcome)
            if event.outcome == Outcome.SUCCEEDED and deed.succeeded:
                trail.steps.append(deed)
        elif event.act == TaskAct.ANSWERED and question:
            trail.questions.append(question)
        elif event.act == TaskAct.TRANSITION and assigned["status"] == TaskStatus.WAITING:
            trail.waits += [] if assigned.get("question") else [event.reason]


def _subtasks(event: TaskEvent) -> list[Any]:
    path = f"{PAD}finished_subtasks"
    at_first = event.assigned.get("scratchpad", {}).get("finished_subtasks")
    return list(event.merged.get(path) or event.assigned.get(path) or at_first or [])


def _deed(operation: Operation) -> Deed:
    succeeded = operation.outcome == Outcome.SUCCEEDED
    is_verified = succeeded and operation.settled_by != SettledBy.DECISION
    values = zip(range(_VALUES_READ), _values(operation.arguments, ""), strict=False)
    return Deed(
        id=operation.id,
        action=operation.action,
        succeeded=succeeded,
        verified_by=operation.settled_by if is_verified else "",
        argument_names=_names(operation.arguments),
        values=[pair for _number, pair in values],
        receipt_names=_names(operation.receipt),
    )


def _names(value: Any) -> list[str]:
    """A key that could not be a parameter's name, such as an address, is itself data."""
    return [key for key in value if key.isidentifier()] if isinstance(value, dict) else []


def _values(value: Any, name: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _values(item, key if key.isidentifier() else name)
    elif isinstance(value, list):
        for item in value:
            yield from _values(item, name)
    elif type(value) in (str, int, float) and len(str(value)) <= limits.TASK_TEXT_CHARS:
        yield name, str(value)
