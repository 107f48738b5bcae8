"""The only way in which a task's state changes: by an event, from which it can be rebuilt."""

from collections.abc import Callable
from uuid import UUID

from django.utils import timezone

from agents.access import events
from agents.access.actor import Actor
from agents.access.events import Event, EventType
from agents.execution.models import Operation, Task, TaskEvent
from agents.execution.tasks import state
from agents.execution.tasks.state import PENDING, State
from agents.execution.vocabulary import TaskAct, TaskStatus

# What later apps do when a task completes, and when an operation of a completed task changes.
on_completed: list[Callable[[Task], None]] = []


def state_of(task: Task) -> State:
    found = {name: getattr(task, name) for name in state.FIELDS}
    return found | {PENDING: found[PENDING] and str(found[PENDING])}


def set_state(task: Task, new: State) -> None:
    for name, value in new.items():
        setattr(task, name, UUID(value) if name == PENDING and value else value)


def record(
    actor: Actor,
    task: Task,
    act: TaskAct,
    assigned: State,
    *,
    merged: State | None = None,
    reason: str = "",
    operation: Operation | None = None,
) -> None:
    """Apply an event to a task whose row is locked, and store both."""
    was_asking, was_finished = bool(task.asked_at), task.is_finished
    after = state.applied(state_of(task), assigned, merged or {})
    if act in (TaskAct.CREATED, TaskAct.UPDATED):  # An outcome or an end is never refused.
        state.check(after)
    set_state(task, after)
    task.updated_at = timezone.now()
    is_asking = task.scratchpad["needs_person"] and not task.is_finished
    task.asked_at = (task.asked_at or task.updated_at) if is_asking else None
    task.last_event += 1
    # An agent's own operations must not make the version that it holds stale.
    if merged or assigned.keys() - {PENDING}:
        task.state_version += 1
    task.save()
    TaskEvent.objects.create(
        workspace_id=task.workspace_id,
        actor_type=actor.party.type,
        actor_id=actor.party.id,
        task=task,
        number=task.last_event,
        state_version=task.state_version,
        act=act,
        assigned=assigned,
        merged=merged or {},
        reason=reason,
        operation=operation,
        outcome=operation.outcome if operation else "",
        at=task.updated_at,
    )
    news = {
        EventType.TASK_NEEDS_PERSON: is_asking and (not was_asking or "question" in assigned),
        EventType.TASK_ANSWERED: act == TaskAct.ANSWERED,
        EventType.TASK_FINISHED: task.is_finished and not was_finished,
    }
    happened = (Event(type, task.id, task.state_version) for type, did in news.items() if did)
    events.publish(task.workspace_id, *happened)
    if task.status == TaskStatus.COMPLETED:
        for react in on_completed:
            react(task)


def rebuild(task: Task, *, state_version: int | None = None) -> State:
    """The state from the journal alone: the latest, or as that version last stood."""
    journal = task.events.order_by("number")
    if state_version is not None:
        journal = journal.filter(state_version__lte=state_version)
    built: State = {}
    for assigned, merged in journal.values_list("assigned", "merged").iterator():
        built = state.applied(built, assigned, merged)
    return built
