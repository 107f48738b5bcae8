from agents.execution.models.artifacts import Artifact, Upload
from agents.execution.models.checks import Check
from agents.execution.models.operations import Attempt, Decision, Finding, Operation, Receipt
from agents.execution.models.tasks import Task, TaskEvent

__all__ = [
    "Artifact",
    "Attempt",
    "Check",
    "Decision",
    "Finding",
    "Operation",
    "Receipt",
    "Task",
    "TaskEvent",
    "Upload",
]
