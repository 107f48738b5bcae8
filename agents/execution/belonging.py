"""Whose a task, an operation or an artifact is."""

from agents.access.actor import Actor
from agents.access.models import Subject
from agents.access.subjects import subject_to_write
from agents.core.errors import Conflict, NotFound
from agents.execution.models import Task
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
