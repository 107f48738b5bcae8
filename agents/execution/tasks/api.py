from uuid import UUID

from agents.access.rest import Call, Endpoint, WithStatus, route
from agents.core.fields import Paging
from agents.execution.models import Task
from agents.execution.tasks import reading, resuming, shapes, transitions, writing


def _described(task: Task) -> reading.Described:
    return reading.describe([task])[0]


@Endpoint(shapes.Task, takes=shapes.NewTask, statuses=(201, 200))
def create_task(call: Call) -> object:
    """Create a task. The same request again gives the task as it now is, with a 200."""
    task, is_new = writing.create_task(call.actor, **call.given)
    return WithStatus(201 if is_new else 200, _described(task))


@Endpoint(shapes.Task, takes=shapes.TaskFilter, expand=lambda _, tasks: reading.describe(tasks))
def list_tasks(call: Call) -> object:
    """List tasks, newest first."""
    return reading.list_tasks(call.actor, **call.given)


@Endpoint(shapes.Task, takes=shapes.AsOf)
def get_task(call: Call, id: UUID) -> object:
    """Read a task, now or as it was."""
    if "state_version" in call.given:
        return _described(reading.get_task_as_of(call.actor, id, call.given["state_version"]))
    return _described(reading.get_task(call.actor, id))


@Endpoint(shapes.Task, takes=shapes.TaskChange)
def update_task(call: Call, id: UUID) -> object:
    """Change a task's state.

    A stale `state_version` is a 409, unless all that changes is in `merge`.
    """
    return _described(writing.update_task(call.actor, id, **call.given))


@Endpoint(shapes.Task, takes=shapes.Transition)
def transition_task(call: Call, id: UUID) -> object:
    """Change a task's status. It can't complete while an operation is unresolved."""
    return _described(transitions.transition(call.actor, id, **call.given))


@Endpoint(shapes.Task, takes=shapes.TaskAnswer)
def answer_task(call: Call, id: UUID) -> object:
    """Answer a task that waits for a person."""
    return _described(transitions.answer(call.actor, id, **call.given))


@Endpoint(shapes.TaskEvent, takes=Paging)
def list_task_events(call: Call, id: UUID) -> object:
    """Read a task's journal, oldest first."""
    return reading.list_events(call.actor, id)


@Endpoint(shapes.ResumeCheck, takes=shapes.Understanding, stores_answer=False)
def check_resume(call: Call, id: UUID) -> object:
    """Find out whether a task can go on. This changes nothing."""
    return resuming.check_resume(call.actor, id, **call.given)


urlpatterns = [
    route("tasks/", get=list_tasks, post=create_task),
    route("tasks/<uuid:id>/", get=get_task, patch=update_task),
    route("tasks/<uuid:id>/transition/", post=transition_task),
    route("tasks/<uuid:id>/answer/", post=answer_task),
    route("tasks/<uuid:id>/events/", get=list_task_events),
    route("tasks/<uuid:id>/resume-check/", post=check_resume),
]
