"""Changing a task's status. The agent proposes a step, and this checks it."""

from hashlib import sha256
from uuid import UUID

from django.db import transaction
from django.utils.translation import gettext as _

from agents.access import audit
from agents.access.actor import Actor
from agents.access.roles import Right
from agents.core.errors import Conflict, Invalid, StaleVersion
from agents.execution.models import Operation, Task
from agents.execution.tasks import following, journal
from agents.execution.tasks.state import NEEDS_PERSON, State
from agents.execution.tasks.writing import lock_task, require_open, require_room
from agents.execution.vocabulary import (
    FINISHED,
    NEXT_STATUSES,
    UNRESOLVED,
    TaskAct,
    TaskStatus,
    WaitsFor,
)


@transaction.atomic
def transition(
    actor: Actor,
    task_id: UUID,
    *,
    state_version: int | None,
    status: str,
    reason: str = "",
    question: str = "",
) -> Task:
    """With a `question`, a task that starts to wait asks a person.

    With no `state_version`, any version will do: a busy agent changes its task faster than a
    person can confirm.
    """
    actor.require(Right.CONVERSE)
    if question and status != TaskStatus.WAITING:
        raise Invalid("A question goes with the status `waiting`.", field="question")
    task = lock_task(actor, task_id)
    _require_open_at(task, state_version)
    if status not in (allowed := NEXT_STATUSES[task.status]):
        detail = f"A {task.status} task can become {', '.join(allowed)}."
        raise Conflict(detail, field="status", code="bad_transition")
    if status not in FINISHED:
        require_room(task)
    assigned: State = {"status": status, "waits_for": ""}
    if status == TaskStatus.COMPLETED:
        _require_none(task.operations.filter(outcome__in=UNRESOLVED).order_by("id").first())
    elif status == TaskStatus.RUNNING:
        _require_none(following.in_doubt(task))
    if question:
        assigned |= {"question": question, "answer": "", NEEDS_PERSON: True}
    if status == TaskStatus.WAITING:
        assigned["waits_for"] = WaitsFor.PERSON if question or task.asked_at else WaitsFor.OTHER
    elif task.asked_at and task.status != TaskStatus.QUEUED:
        assigned[NEEDS_PERSON] = False
    journal.record(actor, task, TaskAct.TRANSITION, assigned, reason=reason)
    audit.log(actor, f"task.{status}", task.id, task.subject_id)
    return task


@transaction.atomic
def answer(
    actor: Actor, task_id: UUID, *, state_version: int, answer: str, asked: str = ""
) -> Task:
    """Give a task what it waits for. It runs again, unless an operation is still in doubt.

    `asked` is the digest of the question that was seen. While that stands, any version will do.
    """
    actor.require(Right.OPERATE)
    task = lock_task(actor, task_id)
    still_asks = bool(asked) and asked == question_digest(task)
    _require_open_at(task, None if still_asks else state_version)
    is_released = task.waits_for in (WaitsFor.PERSON, WaitsFor.OTHER)
    if not (task.asked_at or is_released):
        raise Conflict(_("This task is not waiting for an answer."), code="not_asking")
    assigned: State = {"answer": answer, NEEDS_PERSON: False}
    if is_released:
        assigned |= following.WAITS_FOR_OPERATION if following.in_doubt(task) else following.RUNS
    journal.record(actor, task, TaskAct.ANSWERED, assigned)
    audit.log(actor, "task.answer", task.id, task.subject_id)
    return task


def question_digest(task: Task) -> str:
    """Stays the same for as long as the task asks the same thing. Empty if it asks nothing."""
    if task.asked_at is None:
        return ""
    return sha256(f"{task.asked_at.isoformat()} {task.question}".encode()).hexdigest()


def _require_open_at(task: Task, state_version: int | None) -> None:
    if state_version not in (None, task.state_version):
        raise StaleVersion(task.state_version, field="state_version")
    require_open(task)


def _require_none(operation: Operation | None) -> None:
    if operation:
        detail = _("The operation “%(name)s” has no definite outcome yet.")
        raise Conflict(
            detail % {"name": operation.name}, field="status", code="unresolved_operation"
        )
