from datetime import datetime
from typing import Any, Literal

from memoryadmin_client.models._base import MessageRole, Model
from memoryadmin_client.models._consolidation import Consolidation


class Thread(Model):
    id: str
    """The server's id, which `threads.get` and `threads.assign` take."""
    thread_id: str
    """Your name for the thread."""
    subject_id: str | None
    scope: str
    created_at: datetime
    last_message_at: datetime
    waiting_since: datetime | None
    """Set while its agent waits for a person."""
    archived_at: datetime | None = None
    """Set while it is archived."""
    set_aside: bool = False
    """It waits, but an operator took it out of the Inbox."""
    title: str | None = None
    """What the system that it was imported from called it."""


class Message(Model):
    id: str
    """Your id, unique in the thread."""
    uid: str
    """The server's id."""
    thread_id: str
    subject_id: str | None
    scope: str
    role: MessageRole
    content: str | list[str | dict[str, Any]] | None
    name: str | None
    tool_calls: list[dict[str, Any]] | None
    tool_call_id: str | None
    revises: str | None
    """The `id` of the message that a checkpoint reworded into this one."""
    off_record: bool = False
    """Said while remembering was paused."""
    created_at: datetime
    received_at: datetime


class Arrival(Model):
    """What became of one message."""

    id: str
    uid: str | None
    outcome: Literal["stored", "repeat", "erased"] | str


class Delivery(Model):
    thread_id: str
    thread: Thread | None
    """None if every one of the messages had been erased before."""
    messages: list[Arrival]
    consolidation: Consolidation | None = None
    """Only with `wait`."""


class SummarySource(Model):
    """The message that a line is from, and its place in that message's text."""

    message_id: str
    uid: str
    start: int
    stop: int


class SummaryLine(Model):
    kind: Literal["goal", "constraint", "decision", "open", "result"] | str
    text: str
    role: MessageRole
    name: str | None
    said_at: datetime
    derived_from: SummarySource


class ThreadSummary(Model):
    thread_id: str
    lines: list[SummaryLine]
    updated_at: datetime | None
    """None while the thread has no summary."""
    unread: int
    """How many messages came after it."""
