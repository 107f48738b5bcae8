"""The summary section. Another app writes the summaries, and adds its reader to `readers`."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise, zip_longest

from agents.access.actor import Actor
from agents.checkpoints.models import ROOT, Checkpoint
from agents.contexts import fence
from agents.contexts.asking import Ask
from agents.contexts.block import Block, Item
from agents.contexts.entries import Entry
from agents.contexts.lines import Line
from agents.contexts.meter import Meter
from agents.contexts.vocabulary import ItemType, Mark, PointKind, Section
from agents.core import limits
from agents.threads.models import Message, Thread


@dataclass(frozen=True)
class Point:
    """One sentence of a message."""

    kind: str
    text: str
    message: Message
    start: int

    @property
    def stop(self) -> int:
        return self.start + len(self.text)


# Each gives a thread's points, oldest first. None may rest on something erased or outdated.
readers: list[Callable[[Actor, Thread], Sequence[Point]]] = []


@dataclass(frozen=True)
class Summary:
    thread_name: str = ""
    points: Sequence[Point] = ()

    def block(self, meter: Meter, room: int, said: Sequence[Line], *shown: Block) -> Block:
        """The most useful points that fit, of those that neither `said` nor `shown` has."""
        block = Block(fence.SUMMARY, meter)
        fenced = "".join(other.text for other in shown) if self.points else ""
        missing = [
            point
            for point in self.points
            if not any(point.text in line.said.text for line in said)
            and fence.escaped(point.text) not in fenced
        ]
        order = {}
        for point in _most_useful_first(missing):
            item = self._item(point)
            order[item.line] = missing.index(point)
            block.add(item, room)
        block.settle(room)
        # A later sentence may overrule an earlier one, so the model must read them in order.
        block.items.sort(key=lambda item: order[item.line])
        block.settle(room)
        return block

    def _item(self, point: Point) -> Item:
        message = point.message
        fields = {
            "type": point.kind,
            "role": message.role,
            "name": message.author,
            "text": point.text,
            "from": fence.brief(message.sent_id),
        }
        entry = Entry(
            section=Section.SUMMARY,
            type=ItemType.MESSAGE,
            id=message.id,
            thread_id=self.thread_name,
            message_id=message.sent_id,
            marks=[Mark.EXCERPT],
        )
        return Item(fence.line(fields), entry)


def read(actor: Actor, thread: Thread | None, ask: Ask) -> Summary:
    if thread is None:
        return Summary()
    points = [point for reader in readers for point in reader(actor, thread)]
    if ask.asked_at:
        points = [point for point in points if point.message.received_at <= ask.asked_at]
    for start, stop in _abandoned(thread, ask) if points else ():
        points = [point for point in points if not start <= point.message.received_at < stop]
    return Summary(thread.name, points)


def _abandoned(thread: Thread, ask: Ask) -> Iterator[tuple[datetime, datetime]]:
    """When the thread was on a branch that its latest checkpoint does not descend from."""
    saved = Checkpoint.objects.filter(thread=thread, namespace=ROOT).order_by("-position")
    if ask.asked_at:
        saved = saved.filter(created_at__lte=ask.asked_at)
    rows = saved.values_list("name", "parent_name", "created_at")[: limits.SUMMARY_CHECKPOINTS_READ]
    names = {name for name, _parent, _at in rows}
    ancestor = rows[0][1] if names else ""
    for (*_, next_at), (name, parent, at) in pairwise(rows):
        if ancestor not in names:  # It was pruned, so the earlier ones may well be ancestors.
            return
        if name == ancestor:
            ancestor = parent
        else:
            yield at, next_at


def _most_useful_first(points: Sequence[Point]) -> list[Point]:
    """The kinds take turns, each with its newest first. The first goal comes before them all."""
    kinds = {kind: [p for p in reversed(points) if p.kind == kind] for kind in PointKind}
    goals = kinds[PointKind.GOAL]
    goals[:] = goals[-1:] + goals[:-1]
    return [point for turn in zip_longest(*kinds.values()) for point in turn if point]
