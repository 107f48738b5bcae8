"""A checkpoint and writes on their way to being stored. Their values are folded."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from agents.checkpoints.packing import Node, State


@dataclass(kw_only=True)
class NewCheckpoint:
    name: str
    state: State
    parent: str = ""
    # The namespace's latest as the caller saw it, "" being none. None: whichever it is.
    expected_latest: str | None = None
    frame: dict[str, Any] | None = None
    metadata: dict[str, Any] = field(default_factory=dict)
    run_id: str = ""
    schema_version: int = 1
    messages_key: str = "messages"
    inherits_wait: bool = False
    created_at: datetime | None = None  # if it was made elsewhere; its messages get this time too


@dataclass(kw_only=True)
class NewWrite:
    checkpoint: str
    task_id: str
    index: int
    channel: str
    value: Node
    task_path: str = ""


def values_in(checkpoint: NewCheckpoint | None, writes: Sequence[NewWrite]) -> list[Node]:
    return [write.value for write in writes] + ([checkpoint.state] if checkpoint else [])
