"""How two checkpoints of a thread differ."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.utils.translation import gettext as _

from agents.access.actor import Actor
from agents.checkpoints import conversation, deltas, lists, messages, reading
from agents.checkpoints.folding import length
from agents.checkpoints.models import Checkpoint
from agents.checkpoints.packing import Node, pack
from agents.checkpoints.shelf import Shelf
from agents.core import limits
from agents.core.errors import Invalid

_ABSENT: Any = object()

Path = tuple[str | int, ...]


@dataclass(frozen=True)
class Change:
    """`before` and `after` are expanded nodes. A list's index is that in the later state."""

    path: Path
    kind: str  # added, removed, changed or reordered
    before: Node = None
    after: Node = None


@dataclass(frozen=True)
class Comparison:
    before: Checkpoint
    after: Checkpoint
    changes: list[Change]
    left_out: int  # changes past the limit


def compare(
    actor: Actor,
    before_id: UUID,
    after_id: UUID,
    *,
    limit: int = limits.CHANGES_SHOWN,
    expand: Callable[[Shelf, list[Node]], list[Node]] = Shelf.expand,
) -> Comparison:
    """`expand` reads the values that differ. A page passes one that stops short of large ones."""
    after, before = (reading.get_checkpoint(actor, id) for id in (after_id, before_id))
    if before.thread_id != after.thread_id:
        raise Invalid(_("Both checkpoints must be of one thread."), field="against")
    shelf = Shelf(after.thread_id)
    old, new = (deltas.self_contained(shelf, row) for row in (before, after))
    found = list(_changes(shelf, (), old, new))
    shown = found[:limit]
    values = expand(shelf, [side for change in shown for side in (change.before, change.after)])
    changes = [Change(c.path, c.kind, *values[2 * n : 2 * n + 2]) for n, c in enumerate(shown)]
    return Comparison(before, after, changes, len(found) - len(shown))


def _changes(shelf: Shelf, path: Path, old: Node, new: Node) -> Iterator[Change]:
    if old is not _ABSENT and new is not _ABSENT and pack(old) == pack(new):
        return
    before = [] if old is _ABSENT else conversation.list_in(shelf, old)
    after = [] if new is _ABSENT else conversation.list_in(shelf, new)
    if before is not None and after is not None and (before or after):
        yield from _list_changes(shelf, path, before, after)
    elif old is _ABSENT:
        yield Change(path, "added", after=new)
    elif new is _ABSENT:
        yield Change(path, "removed", before=old)
    elif _are_records(old := shelf.open(old), new := shelf.open(new)):
        for key in old | new:
            step = key if isinstance(key, str) else repr(key)
            yield from _changes(shelf, (*path, step), old.get(key, _ABSENT), new.get(key, _ABSENT))
    else:
        yield Change(path, "changed", old, new)


def _are_records(*nodes: Node) -> bool:
    return all(isinstance(node, dict) and not messages.fields_of(node) for node in nodes)


def _list_changes(
    shelf: Shelf, path: Path, before: list[Node], after: list[Node]
) -> Iterator[Change]:
    found = lists.changes(shelf, before, after)
    if not found.added and not found.removed:
        flat = [lists.stretch(shelf, entries, 0, length(entries)) for entries in (before, after)]
        if pack(flat[0]) != pack(flat[1]):
            yield Change(path, "reordered")
        return
    removed = dict(found.removed)
    for index, item in found.added:
        if index in removed:
            yield Change((*path, index), "changed", removed.pop(index), item)
        else:
            yield Change((*path, index), "added", after=item)
    for index, item in removed.items():
        yield Change((*path, index), "removed", before=item)
