"""The words of tasks and operations, and which may follow which."""

from django.db import models
from django.utils.translation import pgettext_lazy


class Outcome(models.TextChoices):
    PENDING = "pending", pgettext_lazy("operation", "Under way")
    SUCCEEDED = "succeeded", pgettext_lazy("operation", "Happened")
    FAILED = "failed", pgettext_lazy("operation", "Did not happen")
    UNKNOWN = "unknown", pgettext_lazy("operation", "Unknown")
    CONFLICT = "conflict", pgettext_lazy("operation", "Conflict")


DEFINITE = [Outcome.SUCCEEDED, Outcome.FAILED]
IN_DOUBT = [Outcome.UNKNOWN, Outcome.CONFLICT]
UNRESOLVED = [Outcome.PENDING, *IN_DOUBT]

CHECK_SOURCE = "check"


class SettledBy(models.TextChoices):
    RECEIPT = "receipt"
    CHECK = "check"
    DECISION = "decision"


class Ruling(models.TextChoices):
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    RETRY_ALLOWED = "retry_allowed"
    RETRY_REFUSED = "retry_refused"


class Found(models.TextChoices):
    """What a check made of the receiver's answer."""

    FOUND = "found"
    NOT_FOUND = "not_found"
    ERROR = "error"


class TaskStatus(models.TextChoices):
    QUEUED = "queued", pgettext_lazy("task", "Queued")
    RUNNING = "running", pgettext_lazy("task", "Running")
    WAITING = "waiting", pgettext_lazy("task", "Waiting")
    COMPLETED = "completed", pgettext_lazy("task", "Completed")
    FAILED = "failed", pgettext_lazy("task", "Failed")
    CANCELLED = "cancelled", pgettext_lazy("task", "Cancelled")


FINISHED = [TaskStatus.COMPLETED, TaskStatus.FAILED, TaskStatus.CANCELLED]
NEXT_STATUSES: dict[str, list[TaskStatus]] = {
    TaskStatus.QUEUED: [TaskStatus.RUNNING, TaskStatus.FAILED, TaskStatus.CANCELLED],
    TaskStatus.RUNNING: [TaskStatus.WAITING, *FINISHED],
    TaskStatus.WAITING: [TaskStatus.RUNNING, *FINISHED],
}


class WaitsFor(models.TextChoices):
    OPERATION = "operation"
    PERSON = "person"
    OTHER = "other"


class TaskAct(models.TextChoices):
    CREATED = "created"
    UPDATED = "updated"
    TRANSITION = "transition"
    ANSWERED = "answered"
    OPERATION = "operation"  # one of its operations started or changed its outcome


class MergeRule(models.TextChoices):
    APPEND = "append"
    UNION = "union"
    ADD = "add"
