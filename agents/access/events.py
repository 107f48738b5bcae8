"""Things that happen and that other systems may want to hear of. They carry ids and never text."""

from collections.abc import Callable
from dataclasses import dataclass
from uuid import UUID

from django.db import models
from django.utils.translation import gettext_lazy as _


class EventType(models.TextChoices):
    OPERATION_UNKNOWN = "operation.unknown", _("An operation's outcome became unknown")
    OPERATION_CONFLICT = "operation.conflict", _("The evidence on an operation disagrees")
    OPERATION_SETTLED = "operation.settled", _("A late receipt or a check settled an operation")
    OPERATION_DECIDED = "operation.decided", _("An operator decided an operation or its retry")
    TASK_NEEDS_PERSON = "task.needs_person", _("A task needs a person")
    TASK_ANSWERED = "task.answered", _("A task was answered")
    TASK_FINISHED = "task.finished", _("A task completed, failed or was cancelled")
    DISPUTE_OPENED = "dispute.opened", _("A contradiction was found")
    DISPUTE_CLOSED = "dispute.closed", _("A contradiction was settled")
    MEMORY_CHANGED = "memory.changed", _("A record was added or changed")
    MEMORY_ERASED = "memory.erased", _("A record was erased")


@dataclass(frozen=True)
class Event:
    type: EventType
    id: UUID  # of the operation, task, dispute or record
    version: int | None = None


# Each is called in the transaction of the cause, with the workspace's id.
listeners: list[Callable[[UUID, list[Event]], None]] = []


def publish(workspace_id: UUID, *events: Event) -> None:
    if events:
        for listener in listeners:
            listener(workspace_id, list(events))
