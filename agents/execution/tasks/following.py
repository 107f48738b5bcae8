"""What its operations do to a task: it waits while one is in doubt, and goes on afterwards."""

from agents.access.actor import Actor
from agents.execution.models import Operation, Task
from agents.execution.tasks import journal
from agents.execution.tasks.state import PENDING, State
from agents.execution.vocabulary import IN_DOUBT, Outcome, TaskAct, TaskStatus, WaitsFor

RUNS: State = {"status": TaskStatus.RUNNING, "waits_for": ""}
WAITS_FOR_OPERATION: State = {"status": TaskStatus.WAITING, "waits_for": WaitsFor.OPERATION}


def follow(actor: Actor, task: Task, operation: Operation | None) -> None:
    """After an operation started, changed its outcome or, for None, was erased. Under the lock."""
    doubted = in_doubt(task)
    open_one = doubted or task.operations.filter(outcome=Outcome.PENDING).order_by("id").first()
    assigned: State = {PENDING: open_one and str(open_one.id)}
    if task.status in (TaskStatus.QUEUED, TaskStatus.RUNNING) and doubted:
        assigned |= WAITS_FOR_OPERATION
    elif task.status == TaskStatus.QUEUED or (task.waits_for == WaitsFor.OPERATION and not doubted):
        assigned |= RUNS
    journal.record(actor, task, TaskAct.OPERATION, assigned, operation=operation)


def in_doubt(task: Task) -> Operation | None:
    return task.operations.filter(outcome__in=IN_DOUBT).only("task", "name").order_by("id").first()
