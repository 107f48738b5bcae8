"""Capture: a thread's next messages to read. Those that were read before cost nothing."""

from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from django.db.models import QuerySet, TextField, Value
from django.db.models.functions import Coalesce, Left

from agents.core import limits
from agents.threads.models import Message


@dataclass(frozen=True)
class Said:
    """One of the person's messages."""

    id: UUID
    name: str
    scope: str
    position: int
    said_at: datetime
    received_at: datetime
    withheld: bool
    off_record: bool
    text: str  # One that is too long to read is cut just past the limit.


def waiting() -> QuerySet[Message]:
    """The messages of a thread with no subject wait until it is given one."""
    return Message.objects.filter(awaits_consolidation=True)


def capture(thread_id: UUID) -> list[Said]:
    # By position: for the time, the database would walk an index of the whole thread.
    rows = waiting().filter(thread_id=thread_id).order_by("position")
    columns = ("id", "name", "scope", "position", "created_at", "received_at")
    text = Coalesce(Left("text", limits.EXTRACTION_CHARS + 1), Value(""), output_field=TextField())
    batch = rows.values_list(*columns, "withheld", "off_record", text)[: limits.RUN_MESSAGES]
    return [Said(*row) for row in batch]
