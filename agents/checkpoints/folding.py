"""Cuts a value into pieces, so that what two values share has the same digests in both.

The cuts depend on the content alone. A list that grows, or loses its start, keeps nearly all of
its pieces. The client cuts by the same rules; if the two differed, only space would be lost.
"""

import zlib
from collections.abc import Callable

from agents.checkpoints.packing import OBJECTS, Node, Ref, Splice, Tag, Tagged, Unread, pack

Keep = Callable[[bytes], bytes]  # takes a piece's body and gives its digest

SMALL_BYTES = 64  # Below this, a piece's row would cost more than it saves.
INLINE_BYTES = 1_024
RUN_BYTES = 96  # the mean size of a run of list items: about five refs
RUN_ITEMS = 64
SHORT_LIST = 8


def fold(node: Node, keep: Keep, *, is_item: bool = False) -> Node:
    """Takes refs too, and leaves them as they are."""
    limit = SMALL_BYTES if is_item else INLINE_BYTES
    if isinstance(node, list):
        node = _in_runs([fold(item, keep, is_item=True) for item in node], keep)
    elif isinstance(node, dict):
        node = {key: fold(item, keep) for key, item in node.items()}
    elif isinstance(node, Tagged):
        node, limit = Tagged(node.code, _fold_content(node, keep)), SMALL_BYTES
    elif isinstance(node, str | bytes | Unread):
        limit = SMALL_BYTES
    else:
        return node
    body = pack(node)
    return Ref(keep(body)) if len(body) > limit else node


def _fold_content(node: Tagged, keep: Keep) -> Node:
    """An object's class stays in its own piece, where it can be read without loading more."""
    match node.content:
        case [str(module), str(name), *rest] if node.code in OBJECTS:
            return [module, name, *(fold(part, keep) for part in rest)]
        case list(parts) if node.code > Tag.REF:
            return [fold(part, keep) for part in parts]
    return fold(node.content, keep)


def _in_runs(items: list[Node], keep: Keep) -> list[Node]:
    """Finished runs become splices, and runs of those in turn. Each level's rest stays in place."""
    if all(isinstance(item, int | float) for item in items):
        return items
    rest: list[Node] = []
    while len(items) > SHORT_LIST:
        splices, run = [], []
        for item in items:
            run.append(item)
            body = pack(item)
            ends = len(run) > 1 and zlib.crc32(body) % RUN_BYTES < len(body)
            if ends or len(run) == RUN_ITEMS:
                splices.append(Splice(keep(pack(run)), length(run)))
                run = []
        items, rest = splices, run + rest
    return items + rest


def length(entries: list[Node]) -> int:
    return sum(entry.count if isinstance(entry, Splice) else 1 for entry in entries)
