"""Whose a task, an operation or an artifact is."""

from uuid import UUID

from django.db.models import Q

from agents.access.actor import Actor
from agents.access.models import Subject
from agents.access.subjects import subject_to_write
from agents.core.errors import Conflict, NotFound
from agents.execution.models import Artifact, Operation, Task
from agents.threads.models import Thread


def subject_of(
    actor: Actor, *, subject: str | None, thread: str | None, task: Task | None = None
) -> Subject | None:
    """The one named, or else the key's, the task's or the thread's. They must all agree.

    Call it under `locks.join_writers`.
    """
    found = subject_to_write(actor, subject)
    threads = Thread.objects.filter(workspace_id=actor.workspace_id).select_related("subject")
    stored_thread = threads.filter(name=thread).first() if thread else None
    for field, holder in (("task_id", task), ("thread_id", stored_thread)):
        theirs = holder.subject if holder else None
        if found and theirs and found != theirs:
            if actor.subject_id:
                raise NotFound(field=field)
            raise Conflict("This belongs to another subject.", field=field, code="subject_differs")
        found = found or theirs
    return found


def follow_merge(actor: Actor, source: Subject, target: Subject) -> None:
    for model in (Task, Operation, Artifact):
        model.with_hidden.filter(subject=source).update(subject=target)


def follow_thread(thread: Thread, previous: UUID | None) -> None:
    """An assigned thread takes along what names it. A task moves whole or not at all."""
    movable = Q(workspace_id=thread.workspace_id) & (Q(subject=None) | Q(subject_id=previous))
    tasks = Task.objects.filter(movable, thread_name=thread.name)
    for model in (Operation, Artifact):
        others = model.objects.filter(task__in=tasks).exclude(movable)
        tasks = tasks.exclude(id__in=others.exclude(subject=thread.subject).values("task_id"))
    task_ids = list(tasks.values_list("id", flat=True))
    its_own = Q(thread_name=thread.name, task__subject=None)
    for model in (Operation, Artifact):
        model.objects.filter(movable, its_own | Q(task_id__in=task_ids)).update(
            subject=thread.subject
        )
    Task.objects.filter(id__in=task_ids).update(subject=thread.subject)
