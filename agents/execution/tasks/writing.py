"""Creating a task, and changing everything about it but its status."""

from typing import Any
from uuid import UUID

from django.db import transaction
from django.utils.translation import gettext as _

from agents.access import audit, locks
from agents.access.actor import Actor
from agents.access.models import Subject
from agents.access.roles import Right
from agents.core import limits
from agents.core.errors import Conflict, Invalid, NotFound, StaleVersion
from agents.core.ids import fingerprint
from agents.erasure.tombstones import why_missing
from agents.execution.belonging import subject_of
from agents.execution.models import Task
from agents.execution.tasks import journal
from agents.execution.tasks.reading import get_task
from agents.execution.tasks.state import EMPTY_SCRATCHPAD, PAD, STANDARD_RULES, State
from agents.execution.vocabulary import TaskAct, TaskStatus


def create_task(
    actor: Actor, *, task: str, subject: str | None = None, thread: str | None = None, **state: Any
) -> tuple[Task, bool]:
    """The task, and whether it is new. The same request again gives the task as it now is."""
    actor.require(Right.CONVERSE)
    request = fingerprint(subject, thread, state)
    with transaction.atomic():
        locks.join_writers(actor.workspace_id)
        existing = lock_named(actor, task)
        if existing is None:
            owner = subject_of(actor, subject=subject, thread=thread)
            return _create(actor, task, owner, thread, state, request), True
    if existing.fingerprint != request:
        detail = "A task with this name exists, and was created differently. Read or update it."
        raise Conflict(detail, field="task_id", code="task_exists")
    return get_task(actor, existing.id), False  # The lease of an agent's last life may have ended.


def task_to_join(
    actor: Actor, *, task: str | None, subject: str | None, thread: str | None
) -> tuple[Task | None, Subject | None, str]:
    """The locked task, the subject and the thread's name for a new operation or artifact.

    A task that is named for the first time is created, running. Call it under `join_writers`.
    """
    found = lock_named(actor, task) if task else None
    owner = subject_of(actor, subject=subject, thread=thread, task=found)
    if task and not found:
        found = _create(actor, task, owner, thread, {"status": TaskStatus.RUNNING})
    return found, owner, thread or (found.thread_name if found else "")


@transaction.atomic
def update_task(
    actor: Actor, task_id: UUID, *, state_version: int, merge: State | None = None, **fields: Any
) -> Task:
    """`fields` replace values, and need the current version. `merge` needs none."""
    actor.require(Right.CONVERSE)
    task = lock_task(actor, task_id)
    assigned, merged = _by_path(fields), merge or {}
    for path in merged:
        if path not in task.merge_rules:
            known = ", ".join(task.merge_rules)
            raise Invalid(
                f"No merge rule is declared. These have one: {known}.", field=f"merge.{path}"
            )
        if path in assigned:
            raise Invalid("Either set a field or merge into it.", field=f"merge.{path}")
    if not (assigned or merged):
        raise Invalid("Give a field to change, or `merge`.")
    if state_version > task.state_version or (assigned and state_version != task.state_version):
        raise StaleVersion(task.state_version, field="state_version")
    require_open(task)
    require_room(task)
    journal.record(actor, task, TaskAct.UPDATED, assigned, merged=merged)
    audit.log(actor, "task.update", task.id, task.subject_id)
    return task


def lock_task(actor: Actor, task_id: UUID) -> Task:
    locks.join_writers(actor.workspace_id)
    if task := actor.narrow(Task.objects.select_for_update(no_key=True)).filter(id=task_id).first():
        return task
    raise why_missing(actor, task_id)


def lock_named(actor: Actor, name: str) -> Task | None:
    """If there is none, nobody else can create it before this transaction ends."""
    locks.lock_names(fingerprint("task", actor.workspace_id, name))
    tasks = Task.objects.select_for_update(no_key=True).filter(workspace_id=actor.workspace_id)
    task = tasks.filter(name=name).first()
    if task and actor.subject_id not in (None, task.subject_id):
        raise NotFound(field="task_id")
    return task


def require_open(task: Task) -> None:
    if task.is_finished:
        detail = _("This task has ended (%(status)s), and can't go on.")
        status = task.get_status_display().lower()
        raise Conflict(detail % {"status": status}, field="task_id", code="task_finished")


def require_room(task: Task) -> None:
    """Only what can be refused asks: a full journal still takes outcomes, and the task's end."""
    if task.last_event >= limits.EVENTS_PER_TASK:
        detail = f"A task may have {limits.EVENTS_PER_TASK:,} events. Go on in a new task."
        raise Conflict(detail, field="task_id", code="limit_reached")


def _create(
    actor: Actor,
    name: str,
    subject: Subject | None,
    thread: str | None,
    given: State,
    request: UUID | None = None,
) -> Task:
    task = Task(
        workspace_id=actor.workspace_id,
        name=name,
        subject=subject,
        thread_name=thread or "",
        fingerprint=request,
    )
    scratchpad = {k: v for k, v in given.get("scratchpad", {}).items() if v is not None}
    first = journal.state_of(task) | given
    first["scratchpad"] = EMPTY_SCRATCHPAD | scratchpad
    first["merge_rules"] = STANDARD_RULES | given.get("merge_rules", {})
    journal.record(actor, task, TaskAct.CREATED, first)
    audit.log(actor, "task.create", task.id, task.subject_id)
    return task


def _by_path(fields: State) -> State:
    """Entries of the scratchpad are set one by one, so that the others stay."""
    entries = {PAD + name: value for name, value in fields.get("scratchpad", {}).items()}
    return {name: value for name, value in fields.items() if name != "scratchpad"} | entries
