"""LangGraph's DeltaChannel: a value kept as its last snapshot and the writes since.

Only the agent has the reducer, so the server never works the value out. Where ancestors are to be
deleted or edited, it puts the history itself into the checkpoint, tagged `UPDATES`.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

from agents.checkpoints import lists, sql
from agents.checkpoints.folding import length
from agents.checkpoints.models import Checkpoint, checkpoint_id
from agents.checkpoints.packing import Node, State, Tag, Tagged
from agents.checkpoints.shelf import Shelf

_COUNTERS = "counters_since_delta_snapshot"
_READ_AHEAD = 200


@dataclass
class History:
    seed: list[Node] = field(default_factory=list)  # the snapshot, if there is one
    updates: list[list[Node]] = field(default_factory=list)  # [task id, value], oldest first

    def as_node(self) -> Tagged:
        return Tagged(Tag.UPDATES, [self.seed, self.updates])


def histories(shelf: Shelf, target: Checkpoint, channels: Collection[str]) -> dict[str, History]:
    """The writes of `target` itself are not part of it: they lead to its children."""
    found = {name: _held(shelf, target.state.get(name)) for name in channels}
    open_channels = {name for name, history in found.items() if history is None}
    paths: dict[str, list[Checkpoint]] = defaultdict(list)
    for ancestor in _ancestors(target) if open_channels else ():
        for name in list(open_channels):
            paths[name].append(ancestor)
            if name in ancestor.state:
                value = ancestor.state[name]
                found[name] = _held(shelf, value) or History(seed=[value])
                open_channels.remove(name)
        if not open_channels:
            break
    writes = defaultdict(list)
    ids = {ancestor.id for path in paths.values() for ancestor in path}
    for write in sql.writes_of(target.thread_id, ids) if ids else ():
        if write.channel in paths:
            writes[write.checkpoint_id, write.channel].append([write.task_id, write.value])
    complete = {name: history or History() for name, history in found.items()}
    for name, path in paths.items():
        for ancestor in reversed(path):
            complete[name].updates += writes[ancestor.id, name]
    return complete


def self_contained(shelf: Shelf, checkpoint: Checkpoint) -> State:
    """Its state, with the history of each DeltaChannel that has no snapshot here."""
    absent = [name for name in _channels(checkpoint) if name not in checkpoint.state]
    found = histories(shelf, checkpoint, absent)
    return checkpoint.state | {name: shelf.fold(found[name].as_node()) for name in absent}


def _channels(checkpoint: Checkpoint) -> list[str]:
    """LangGraph counts the steps since each one's snapshot, and so tells us which they are."""
    counters = checkpoint.metadata.get(_COUNTERS)
    versions = (checkpoint.frame or {}).get("channel_versions")
    if not isinstance(counters, dict) or not isinstance(versions, dict):
        return []
    return [name for name in counters if name in versions]


def _held(shelf: Shelf, node: Node) -> History | None:
    match shelf.open(node):
        case Tagged(Tag.UPDATES, [seed, updates]):
            return History(_items(shelf, seed), _items(shelf, updates))
    return None


def _items(shelf: Shelf, node: Node) -> list[Node]:
    entries = lists.entries_of(shelf, node) or []
    return lists.stretch(shelf, entries, 0, length(entries))


def _ancestors(checkpoint: Checkpoint) -> Iterator[Checkpoint]:
    """Nearest first. They mostly stand right before each other, so they are read in batches."""
    rows = Checkpoint.objects.filter(thread_id=checkpoint.thread_id, namespace=checkpoint.namespace)
    rows = rows.defer("packed_frame", "metadata").order_by("-position")
    place = (checkpoint.thread_id, checkpoint.namespace)
    near: dict[str, Checkpoint] = {}
    seen = {checkpoint.name}
    while (name := checkpoint.parent_name) and name not in seen:
        seen.add(name)
        if name not in near:
            from_parent = rows.filter(id=checkpoint_id(*place, name)).values("position")[:1]
            near = {row.name: row for row in rows.filter(position__lte=from_parent)[:_READ_AHEAD]}
        if name not in near:
            return
        checkpoint = near[name]
        yield checkpoint
