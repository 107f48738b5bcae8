from datetime import datetime
from typing import Any, Literal

from memoryadmin_client.models._base import Model


class Checkpoint(Model):
    id: str
    """The server's id, which `checkpoints.get`, `fork` and `diff` take."""
    thread_id: str
    subject_id: str | None
    namespace: str
    checkpoint_id: str
    """Its name in the thread, which its child gives as `parent_checkpoint_id`."""
    parent_checkpoint_id: str | None
    run_id: str | None
    schema_version: int
    metadata: dict[str, Any]
    created_at: datetime


class PendingWrite(Model):
    task_id: str
    task_path: str
    channel: str
    value: Any


class CheckpointWithState(Checkpoint):
    state: dict[str, Any]
    writes: list[PendingWrite]
    waiting_for: list[Any]
    """The questions that a person has yet to answer."""


class ReplayedCall(Model):
    call: dict[str, Any]
    has_run: bool


class Replay(Model):
    queued: list[ReplayedCall]
    """Unanswered at the checkpoint, so they run when the agent goes on."""
    later: list[ReplayedCall]
    """Made after it. The model may ask for them again."""


class Change(Model):
    path: list[Any]
    kind: Literal["added", "removed", "changed", "reordered"] | str
    before: Any
    after: Any


class Comparison(Model):
    changes: list[Change]
    left_out: int
