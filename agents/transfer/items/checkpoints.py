"""A stretch of a LangGraph thread: its checkpoints in the order of their ids, with their writes."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import TYPE_CHECKING, Any, ClassVar
from uuid import UUID

import msgspec

from agents.checkpoints.drafts import NewCheckpoint, NewWrite
from agents.checkpoints.packing import Node, unpack
from agents.checkpoints.redaction import messages_in
from agents.checkpoints.shelf import Shelf
from agents.core import limits
from agents.core.errors import Invalid, TooLarge
from agents.core.text import check_storable
from agents.threads.models import Speaker
from agents.transfer.importing import stretches
from agents.transfer.items.base import Item, Sample, check_length, mention_of_thread
from agents.transfer.vocabulary import Thing

if TYPE_CHECKING:
    from agents.transfer.importing.writing import Writing

_LOWEST_INDEX = -100
_SAMPLED_STEPS = 3


class StepWrite(msgspec.Struct, array_like=True):
    task_id: str
    index: int
    channel: str
    value: bytes  # folded and packed
    task_path: str


class Step(msgspec.Struct, kw_only=True, omit_defaults=True):
    namespace: str
    name: str
    parent: str
    frame: dict[str, Any]
    metadata: dict[str, Any]
    state: bytes  # folded and packed
    time: datetime | None
    writes: list[StepWrite]

    def check(self) -> None:
        names = [self.name, *(name for w in self.writes for name in (w.task_id, w.channel))]
        paths = [self.namespace, *(write.task_path for write in self.writes)]
        check_storable([self.parent, names, paths])
        if not (
            all(0 < len(name) <= limits.NAME_CHARS for name in [*names, self.parent or self.name])
            and all(len(path.encode()) <= limits.NAMESPACE_BYTES for path in paths)
            and all(_LOWEST_INDEX <= w.index <= limits.WRITES_PER_REQUEST for w in self.writes)
        ):
            raise Invalid("A name or a write's index is past its limit.")

    def as_new(self) -> NewCheckpoint:
        run_id = self.metadata.get("run_id")
        return NewCheckpoint(
            name=self.name,
            parent=self.parent,
            state=unpack(self.state),
            frame=self.frame,
            metadata=self.metadata,
            run_id=run_id[: limits.NAME_CHARS] if isinstance(run_id, str) else "",
            created_at=self.time,
        )

    def new_writes(self) -> list[NewWrite]:
        return [
            NewWrite(
                checkpoint=self.name,
                task_id=write.task_id,
                task_path=write.task_path,
                index=write.index,
                channel=write.channel,
                value=unpack(write.value),
            )
            for write in self.writes
        ]

    def values(self) -> list[Node]:
        return [unpack(self.state), *(unpack(write.value) for write in self.writes)]


class Stretch(Item, kw_only=True):
    is_exact: ClassVar[bool] = True

    thread: str
    steps: list[Step]
    pieces: list[bytes]  # all that its values name
    after: str = ""  # the id of the checkpoint before its first
    last: str = ""  # the id of the thread's last checkpoint
    outline: list[str] = []  # in a thread's first stretch: the ids of all its checkpoints

    @property
    def needs_subject(self) -> bool:
        return not self.after

    def counts(self) -> Mapping[Thing, int]:
        return {
            Thing.THREADS: int(not self.after),
            Thing.CHECKPOINTS: len(self.steps),
            Thing.WRITES: sum(len(step.writes) for step in self.steps),
        }

    def sample(self) -> Sample | None:
        if self.after:
            return None
        text = self._first_words() or self.thread
        return Sample(thing=Thing.THREADS, text=text, subject=self.subject, time=self.steps[0].time)

    def mentions(self) -> Iterable[UUID]:
        return [mention_of_thread(self.thread)]

    def check(self) -> None:
        check_storable(self.thread, "thread_id")
        check_length("thread_id", self.thread, limits.NAME_CHARS)
        if not self.thread:
            raise Invalid("This may not be blank.", field="thread_id")

    def write(self, writing: "Writing") -> None:
        stretches.store(writing, self)

    def shelf(self) -> Shelf:
        """Of no thread: it has every piece, and so asks the database for none."""
        shelf = Shelf(UUID(int=0))
        for body in self.pieces:
            shelf.keep(body)
        return shelf

    def _first_words(self) -> str | None:
        shelf = self.shelf()
        for step in self.steps[:_SAMPLED_STEPS]:
            reach = shelf.reach(step.values())
            try:
                shelf.check(reach)
            except (Invalid, TooLarge):
                return None
            for message, _node in messages_in(shelf, [*reach.roots, *map(shelf.node, reach.new)]):
                if message.role == Speaker.USER and message.text:
                    return message.text
        return None
