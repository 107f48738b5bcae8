"""The conversation as one checkpoint has it, which after a fork differs from the transcript."""

from collections.abc import Sequence
from dataclasses import dataclass

from agents.checkpoints import deltas, lists, messages
from agents.checkpoints.folding import length
from agents.checkpoints.models import Checkpoint
from agents.checkpoints.packing import Node, Ref, Splice, Tag, Tagged, object_parts
from agents.checkpoints.shelf import Shelf
from agents.threads.writing import NewMessage

_REMOVE_ALL = "__remove_all__"


@dataclass(frozen=True)
class Placed:
    index: int
    message: NewMessage


def entries_at(shelf: Shelf, checkpoint: Checkpoint) -> list[Node]:
    state = deltas.self_contained(shelf, checkpoint)
    return list_in(shelf, state.get(checkpoint.messages_key)) or []


def list_in(shelf: Shelf, value: Node) -> list[Node] | None:
    """A list's entries. A DeltaChannel of messages is worked out as the usual reducer would."""
    if (entries := lists.entries_of(shelf, value)) is not None:
        return entries
    match shelf.open(value):
        case Tagged(Tag.UPDATES):
            merged = _merged(shelf, shelf.expand(value))
            return merged and lists.entries_of(shelf, shelf.fold(merged))
    return None


def entries_in_update(shelf: Shelf, update: Node) -> list[Node]:
    """Of what a task wrote to the conversation, which is one message or a list of them."""
    return messages.items_of(shelf.open(update))


def read(shelf: Shelf, entries: list[Node], start: int, stop: int) -> list[Placed]:
    """The messages among the items from `start` up to `stop`."""
    start = max(start, 0)
    items = shelf.expand(lists.stretch(shelf, entries, start, min(stop, length(entries))))
    found = ((index, messages.read(item)) for index, item in enumerate(items, start))
    return [Placed(index, message) for index, message in found if message]


def last_items(shelf: Shelf, many: Sequence[list[Node]]) -> list[Node]:
    """Each list's last item, or None if it is empty, in one query for each level of them all."""
    last = [entries[-1] if entries else None for entries in many]
    while splices := [entry for entry in last if isinstance(entry, Splice)]:
        shelf.load(splice.digest for splice in splices)
        last = [_end_of(shelf, entry) if isinstance(entry, Splice) else entry for entry in last]
    return last


def load_tops(shelf: Shelf, values: Sequence[Node]) -> None:
    """Lets `shelf.open` take each of the values with no query of its own."""
    shelf.load(value.digest for value in values if isinstance(value, Ref))


def _end_of(shelf: Shelf, splice: Splice) -> Node:
    return next(reversed(shelf.run(splice)), None)


def _merged(shelf: Shelf, history: Tagged) -> list[Node] | None:
    match history.content:
        case [list(seed), list(updates)] if all(isinstance(u, list) and u for u in updates):
            items = [item for value in seed for item in lists.entries_of(shelf, value) or [value]]
            items += [item for update in updates for item in messages.items_of(update[-1])]
        case _:
            return None
    by_id: dict[object, Node] = {}
    for index, item in enumerate(items):
        match object_parts(item):
            case (name, {"id": str(id)}) if name.endswith(".RemoveMessage"):
                by_id = {k: v for k, v in by_id.items() if id not in (k, _REMOVE_ALL)}
            case _ if fields := messages.fields_of(item):
                by_id[fields["id"] if isinstance(fields.get("id"), str) else index] = item
            case _:
                return None
    return list(by_id.values())
