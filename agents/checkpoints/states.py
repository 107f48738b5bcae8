"""Checkpoints as plain JSON, for agents of any framework or none."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from agents.access.actor import Actor
from agents.checkpoints import deltas, folding, order, sql, waiting
from agents.checkpoints.drafts import NewCheckpoint, NewWrite
from agents.checkpoints.models import INTERRUPT, INTERRUPT_INDEX, Checkpoint
from agents.checkpoints.packing import Node, digest_of
from agents.checkpoints.plain import as_json
from agents.checkpoints.saving import Saved, save
from agents.checkpoints.shelf import Shelf

_WAITING_TASK = "waiting"


@dataclass(frozen=True)
class PendingWrite:
    task_id: str
    task_path: str
    channel: str
    value: Any


@dataclass(frozen=True)
class Opened:
    state: dict[str, Any]
    writes: list[PendingWrite]
    waiting_for: list[Any]


def put_state(
    actor: Actor,
    *,
    thread: str,
    state: Mapping[str, Any],
    namespace: str = "",
    subject: str | None = None,
    name: str | None = None,
    parent: str | None = None,
    fork: bool = False,
    waiting_for: Any = None,
    consolidate: bool = True,
    **details: Any,
) -> Saved:
    """`parent` must be the latest, unless this is a deliberate `fork`."""
    pieces = _Pieces()
    checkpoint = NewCheckpoint(
        name=name or order.name_for(order.now()),
        parent=parent or "",
        expected_latest=None if fork else parent or "",
        state={key: pieces.fold(value) for key, value in state.items()},
        **details,
    )
    writes = []
    if waiting_for is not None:
        question = pieces.fold(waiting_for)
        writes.append(_write(checkpoint.name, _WAITING_TASK, 0, INTERRUPT, question))
    return save(
        actor,
        thread=thread,
        namespace=namespace,
        subject=subject,
        checkpoint=checkpoint,
        writes=writes,
        pieces=pieces,
        consolidate=consolidate,
    )


def put_writes(
    actor: Actor,
    *,
    thread: str,
    checkpoint: str,
    task_id: str,
    writes: Sequence[Mapping[str, Any]],
    namespace: str = "",
    subject: str | None = None,
    task_path: str = "",
) -> Saved:
    pieces = _Pieces()
    rows = [
        _write(checkpoint, task_id, index, write["channel"], pieces.fold(write["value"]), task_path)
        for index, write in enumerate(writes)
    ]
    return save(
        actor, thread=thread, namespace=namespace, subject=subject, writes=rows, pieces=pieces
    )


def open_checkpoint(checkpoint: Checkpoint) -> Opened:
    shelf = Shelf(checkpoint.thread_id)
    writes = sql.writes_of(checkpoint.thread_id, [checkpoint.id])
    state, values = shelf.expand(
        [deltas.self_contained(shelf, checkpoint), [write.value for write in writes]]
    )
    return Opened(
        state=as_json(state),
        writes=[
            PendingWrite(write.task_id, write.task_path, write.channel, as_json(value))
            for write, value in zip(writes, values, strict=True)
        ],
        waiting_for=waiting.questions(shelf, checkpoint),
    )


class _Pieces(list[bytes]):
    def fold(self, value: Any) -> Node:
        return folding.fold(value, self._keep)

    def _keep(self, body: bytes) -> bytes:
        self.append(body)
        return digest_of(body)


def _write(
    checkpoint: str, task_id: str, index: int, channel: str, value: Node, task_path: str = ""
) -> NewWrite:
    return NewWrite(
        checkpoint=checkpoint,
        task_id=task_id,
        task_path=task_path,
        index=INTERRUPT_INDEX if channel == INTERRUPT else index,
        channel=channel,
        value=value,
    )
