from datetime import datetime
from typing import Literal

from memoryadmin_client.models._base import Model
from memoryadmin_client.models._memory import Memory

RunStatus = Literal["running", "succeeded", "failed"] | str


class Run(Model):
    """One pass over some of a thread's messages, or one derivation."""

    id: str
    subject_id: str | None
    thread_id: str | None
    trigger: Literal["messages", "schedule", "inline", "episodes", "task"] | str
    status: RunStatus
    stage: Literal["capture", "select", "extract", "reconcile", "write", "index"] | str
    """The last that it reached."""
    error: str | None
    messages: int
    counts: dict[str, int]
    """Its decisions, by outcome."""
    model: str | None
    fallback: Literal["cap", "failing", "asked"] | str | None
    """Why the rules read alone although a model is set."""
    input_tokens: int
    output_tokens: int
    cost: float | None
    started_at: datetime
    finished_at: datetime | None


class RunDecision(Model):
    """What a run made of `content[start:stop]` of a message."""

    id: str
    message_id: str | None
    start: int
    stop: int
    text: str | None
    """None for a secret, and for private words."""
    outcome: (
        Literal["skipped", "created", "repeat", "superseded", "disputed", "proposed", "overruled"]
        | str
    )
    reason: str | None
    """Why it was skipped."""
    by_model: bool
    memory_id: str | None
    other_memory_id: str | None
    """The record that it replaced or disputes."""


class Consolidation(Model):
    status: Literal["done", "pending", "failed"] | str
    """Unless it is `done`, the work stays queued for a worker."""
    detail: str | None
    runs: list[Run]
    memories: list[Memory]
    """The records that were made, or gained evidence."""
