"""Long lists, read without loading what is not needed."""

from collections import Counter
from dataclasses import dataclass

from agents.checkpoints.folding import length
from agents.checkpoints.packing import Node, Ref, Splice, Tag, Tagged, pack
from agents.checkpoints.shelf import Shelf

Placed = tuple[int, Node]  # an entry, and the index of its first item


@dataclass(frozen=True)
class Changes:
    removed: list[Placed]
    added: list[Placed]


def entries_of(shelf: Shelf, node: Node) -> list[Node] | None:
    """The items and splices of a list, also if one of LangGraph's channels has wrapped it."""
    match node := shelf.open(node):
        case Tagged(Tag.SNAPSHOT, inner) | Tagged(Tag.TRANSCRIPT, [_, _, inner]):
            node = shelf.open(inner)
    return node if isinstance(node, list) else None


def changes(shelf: Shelf, before: list[Node], after: list[Node]) -> Changes:
    """The items that only one of the lists has. Runs that they share are never opened."""
    old, new = _past_common_start(shelf, _placed(before), _placed(after))
    while True:
        old, new = _without(old, new), _without(new, old)
        splices = [entry for _, entry in old + new if isinstance(entry, Splice)]
        if not splices:
            return Changes(old, new)
        # The longest first: a shorter one may turn out to lie inside of it.
        longest = max(splice.count for splice in splices)
        opening = {splice for splice in splices if splice.count * 2 >= longest}
        old, new = _opened(shelf, old, opening), _opened(shelf, new, opening)


def stretch(shelf: Shelf, entries: list[Node], start: int, stop: int) -> list[Node]:
    """The items from `start` up to `stop`."""
    placed = _placed(entries)
    while True:
        placed = [(at, entry) for at, entry in placed if start - length([entry]) < at < stop]
        splices = {entry for _, entry in placed if isinstance(entry, Splice)}
        if not splices:
            return [entry for _, entry in placed]
        placed = _opened(shelf, placed, splices)


def _past_common_start(
    shelf: Shelf, old: list[Placed], new: list[Placed]
) -> tuple[list[Placed], list[Placed]]:
    """Matched by place, so that an appended item is not taken for an equal earlier one."""
    old, new = old[::-1], new[::-1]
    while old and new:
        first, second = old[-1][1], new[-1][1]
        if _identity(first) == _identity(second):
            del old[-1], new[-1]
        elif splices := [entry for entry in (first, second) if isinstance(entry, Splice)]:
            longest = max(splices, key=lambda splice: splice.count)
            side = old if longest is first else new
            at, _ = side.pop()
            side += reversed(_placed(shelf.run(longest), at))
        else:
            break
    return old[::-1], new[::-1]


def _placed(entries: list[Node], start: int = 0) -> list[Placed]:
    placed = []
    for entry in entries:
        placed.append((start, entry))
        start += entry.count if isinstance(entry, Splice) else 1
    return placed


def _opened(shelf: Shelf, placed: list[Placed], opening: set[Splice]) -> list[Placed]:
    shelf.load(splice.digest for splice in opening)
    opened = []
    for at, entry in placed:
        is_opened = isinstance(entry, Splice) and entry in opening
        opened += _placed(shelf.run(entry), at) if is_opened else [(at, entry)]
    return opened


def _without(placed: list[Placed], others: list[Placed]) -> list[Placed]:
    """Each of `others` cancels one equal entry, so an item that is added again counts as new."""
    left = Counter(_identity(entry) for _, entry in others)
    kept = []
    for at, entry in placed:
        if left[identity := _identity(entry)] > 0:
            left[identity] -= 1
        else:
            kept.append((at, entry))
    return kept


def _identity(entry: Node) -> object:
    return entry if isinstance(entry, Ref | Splice) else pack(entry)
