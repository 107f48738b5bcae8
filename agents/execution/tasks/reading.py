"""The tasks that an actor may see. Reading notices the leases that have ended."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from uuid import UUID

from django.db.models import QuerySet

from agents.access.actor import Actor
from agents.access.roles import Right
from agents.core.errors import Invalid
from agents.erasure.tombstones import why_missing
from agents.execution.models import Artifact, Operation, Task, TaskEvent
from agents.execution.operations import leases
from agents.execution.tasks import journal
from agents.execution.vocabulary import Outcome, TaskStatus


@dataclass(frozen=True)
class Described:
    task: Task
    pending_operation: Operation | None
    verified: bool | None  # None unless it is completed


def visible(actor: Actor) -> QuerySet[Task]:
    actor.require(Right.INSPECT)
    return actor.narrow(Task.objects.select_related("subject")).order_by("-id")


def list_tasks(
    actor: Actor,
    *,
    task: str | None = None,
    status: str | None = None,
    subject: str | None = None,
    thread: str | None = None,
    run_id: str | None = None,
    owner: str | None = None,
    needs_person: bool | None = None,
) -> QuerySet[Task]:
    """Newest first."""
    tasks = visible(actor)
    leases.end_overdue(workspace_id=actor.workspace_id)
    filters = {
        "name": task,
        "status": status,
        "subject__name": subject,
        "thread_name": thread,
        "run_id": run_id,
        "owner": owner,
        "asked_at__isnull": None if needs_person is None else not needs_person,
    }
    return tasks.filter(**{name: value for name, value in filters.items() if value is not None})


def get_task(actor: Actor, task_id: UUID) -> Task:
    tasks = visible(actor)
    leases.end_overdue(workspace_id=actor.workspace_id, operation__task_id=task_id)
    if task := tasks.filter(id=task_id).first():
        return task
    raise why_missing(actor, task_id)


def get_task_as_of(actor: Actor, task_id: UUID, state_version: int) -> Task:
    """The task with the state that its journal gives for that version. Never save it."""
    task = get_task(actor, task_id)
    if state_version > task.state_version:
        raise Invalid(f"The task is at version {task.state_version}.", field="state_version")
    journal.set_state(task, journal.rebuild(task, state_version=state_version))
    task.state_version = state_version
    task.updated_at = task.events.filter(state_version=state_version).latest("number").at
    return task


def list_events(actor: Actor, task_id: UUID) -> QuerySet[TaskEvent]:
    """Oldest first."""
    return get_task(actor, task_id).events.order_by("number")


def describe(tasks: Sequence[Task]) -> list[Described]:
    ids = [task.pending_operation_id for task in tasks if task.pending_operation_id]
    pending = Operation.objects.only("name", "action", "outcome").in_bulk(ids)
    backed = _backed([task for task in tasks if task.status == TaskStatus.COMPLETED])
    return [
        Described(
            task,
            pending.get(task.pending_operation_id),
            task.id in backed if task.status == TaskStatus.COMPLETED else None,
        )
        for task in tasks
    ]


def artifact_ids(refs: Iterable[str]) -> dict[str, UUID]:
    """The references that have the form of an artifact's id."""
    found = {}
    for ref in refs:
        try:
            found[ref] = UUID(ref)
        except ValueError:
            continue
    return found


def _backed(completed: Sequence[Task]) -> set[UUID]:
    """Those with an effect that happened or a stored artifact, and with nothing in doubt."""
    clear = [task for task in completed if not task.pending_operation_id]
    effects = Operation.objects.filter(task__in=clear, outcome=Outcome.SUCCEEDED)
    cited = {task: set(artifact_ids(task.artifact_refs).values()) for task in clear}
    artifacts = Artifact.objects.filter(
        workspace_id__in={task.workspace_id for task in clear}, id__in=set().union(*cited.values())
    )
    owners = dict(artifacts.values_list("id", "subject_id"))
    with_files = {
        task.id
        for task, ids in cited.items()
        if any(task.subject_id in (None, owners[id]) for id in ids & owners.keys())
    }
    return with_files.union(effects.values_list("task_id", flat=True))
