"""As much of a value as a page can show, read without loading the rest."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from agents.checkpoints.folding import length
from agents.checkpoints.packing import Node, Ref, Splice, Tag, Tagged
from agents.checkpoints.plain import as_json, as_storable
from agents.checkpoints.shelf import Shelf
from agents.core import limits

CUT = "…"
_CHARS_PER_NODE = 100
_BYTES_SHOWN = 300


@dataclass(frozen=True)
class Bounds:
    items: int = 50  # of one list or dictionary
    nodes: int = 2_000  # of one value, in which text counts by its length
    depth: int = limits.JSON_DEPTH


@dataclass(frozen=True)
class Glimpse:
    node: Node  # expanded, with a mark wherever something is left out
    is_whole: bool

    @property
    def json(self) -> Any:
        return shown(self.node)


def shown(node: Node) -> Any:
    """An expanded value as JSON that a page can hold."""
    return as_storable(as_json(node))


def is_opaque(node: Node) -> bool:
    return isinstance(node, Tagged) and node.code == Tag.OPAQUE


def glimpses(shelf: Shelf, values: Sequence[Node], bounds: Bounds | None = None) -> list[Glimpse]:
    """Takes one query for each level of all the values together."""
    found: dict[int, Glimpse] = {}
    while len(found) < len(values):
        wanted: set[bytes] = set()
        for index, value in enumerate(values):
            if index not in found:
                walk = _Walk(shelf, bounds or Bounds())
                node = walk.cut(value, walk.bounds.depth)
                wanted |= walk.wanted
                if not walk.wanted:
                    found[index] = Glimpse(node, walk.is_whole)
        shelf.load(wanted)
    return [found[index] for index in range(len(values))]


class _Walk:
    """One pass over what is loaded of a value, which notes the pieces that the next one needs."""

    def __init__(self, shelf: Shelf, bounds: Bounds) -> None:
        self.shelf, self.bounds = shelf, bounds
        self.room = bounds.nodes
        self.wanted: set[bytes] = set()
        self.is_whole = True

    def cut(self, node: Node, depth: int) -> Node:
        self.room -= 1
        if isinstance(node, Ref):
            if self.room < 0 or depth < 0 or not self._has(node):
                return self._left_out()
            return self.cut(self.shelf.node(node.digest), depth)
        if is_opaque(node):
            return Tagged(node.code, None)
        if isinstance(node, list | dict | Tagged) and (depth <= 0 or self.room < 0):
            return self._left_out()
        if isinstance(node, Tagged):
            return Tagged(node.code, self.cut(node.content, depth - 1))
        if isinstance(node, list):
            items = [self.cut(item, depth - 1) for item in self._first(node, self.bounds.items)]
            rest = length(node) - len(items)
            return [*items, self._left_out(f" +{rest}")] if rest else items
        if isinstance(node, dict):
            pairs = islice(node.items(), self.bounds.items)
            kept = {key: self.cut(item, depth - 1) for key, item in pairs}
            rest = len(node) - len(kept)
            return {**kept, self._left_out(): f"+{rest}"} if rest else kept
        if isinstance(node, str):
            chars = max(self.room, 1) * _CHARS_PER_NODE
            self.room -= min(len(node), chars) // _CHARS_PER_NODE
            return node if len(node) <= chars else node[:chars] + self._left_out()
        if isinstance(node, bytes) and len(node) > _BYTES_SHOWN:
            return self._left_out(f" {len(node)} B")
        return node

    def _first(self, entries: list[Node], count: int) -> list[Node]:
        items: list[Node] = []
        for entry in entries:
            if len(items) >= count:
                break
            if not isinstance(entry, Splice):
                items.append(entry)
            elif self._has(entry):
                items += self._first(self.shelf.run(entry), count - len(items))
            else:
                items += [CUT] * min(entry.count, count - len(items))
        return items

    def _has(self, piece: Ref | Splice) -> bool:
        if piece.digest not in self.shelf.bodies:
            self.wanted.add(piece.digest)
        return piece.digest in self.shelf.bodies

    def _left_out(self, amount: str = "") -> str:
        self.is_whole = False
        return CUT + amount
