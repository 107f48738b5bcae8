"""A checkpoint's state: a stretch of its conversation, its values, and LangGraph's own part."""

from dataclasses import dataclass
from itertools import islice
from typing import Any

from agents.checkpoints import conversation, deltas, lists
from agents.checkpoints.edits import is_internal
from agents.checkpoints.folding import length
from agents.checkpoints.models import Checkpoint, Write
from agents.checkpoints.packing import Node, State
from agents.checkpoints.plain import is_plain
from agents.checkpoints.replay import queued_in
from agents.checkpoints.shelf import Shelf
from agents.core import limits
from agents.core.text import storable
from agents.dashboard.checkpoints.due import START
from agents.dashboard.checkpoints.glimpse import Bounds, Glimpse, glimpses, is_opaque
from agents.dashboard.checkpoints.said import Said
from agents.dashboard.checkpoints.steps import ERROR

MESSAGES_SHOWN = 20
_VALUES_SHOWN = 100
_WRITES_SHOWN = 30
_BEHIND_A_FOLD = Bounds(items=20, nodes=300)


@dataclass(frozen=True)
class Value:
    key: str
    json: Any
    is_opaque: bool = False
    is_whole: bool = True
    is_editable: bool = False

    @classmethod
    def of(cls, key: str, glimpse: Glimpse, *, may_edit: bool = False) -> "Value":
        fits_a_url = storable(key) == key and 0 < len(key) <= limits.NAME_CHARS
        is_editable = may_edit and fits_a_url and is_plain(glimpse.node)
        node = glimpse.node
        return cls(storable(key), glimpse.json, is_opaque(node), glimpse.is_whole, is_editable)


@dataclass(frozen=True)
class Talk:
    messages: list[Said]
    json: Any
    start: int
    stop: int
    total: int
    queued_ids: set[str]

    @property
    def later_stop(self) -> int:
        return min(self.stop + MESSAGES_SHOWN, self.total)


@dataclass(frozen=True)
class Opened:
    talk: Talk | None
    input: Value | None
    values: list[Value]
    values_left_out: int
    channels: list[Value]  # LangGraph's own
    writes: list[Value]  # what tasks have produced since
    errors: list[Value]


def open_state(checkpoint: Checkpoint, *, stop: int | None = None) -> Opened:
    """The conversation is shown up to the index `stop`, by default to its end."""
    shelf = Shelf(checkpoint.thread_id)
    state = deltas.self_contained(shelf, checkpoint)
    talk = _talk(shelf, state.get(checkpoint.messages_key), stop)
    inner = {key: state[key] for key in state if checkpoint.packed_frame and is_internal(key)}
    own = {key: state[key] for key in state if key not in inner}
    if talk:
        del own[checkpoint.messages_key]
    rows = Write.objects.filter(thread_id=checkpoint.thread_id, checkpoint_id=checkpoint.id)
    writes = list(rows.order_by("index", "task_id")[:_WRITES_SHOWN])
    written = glimpses(shelf, [write.value for write in writes], _BEHIND_A_FOLD)
    pending = [Value.of(w.channel, value) for w, value in zip(writes, written, strict=True)]
    channels = _values(shelf, inner, _BEHIND_A_FOLD)
    return Opened(
        talk=talk,
        input=next((value for value in channels if value.key == START), None),
        values=_values(shelf, own, Bounds(), may_edit=True),
        values_left_out=max(len(own) - _VALUES_SHOWN, 0),
        channels=channels,
        writes=pending,
        errors=[value for value in pending if value.key == ERROR],
    )


def _talk(shelf: Shelf, value: Node, stop: int | None) -> Talk | None:
    entries = conversation.list_in(shelf, value) or []
    total = length(entries)
    stop = min(stop or total, total)
    start = max(stop - MESSAGES_SHOWN, 0)
    placed = conversation.read(shelf, entries, start, stop)
    if not placed:
        return None
    (raw,) = glimpses(shelf, [lists.stretch(shelf, entries, start, stop)])
    return Talk(
        messages=[Said(each.message, each.index) for each in placed],
        json=raw.json,
        start=start,
        stop=stop,
        total=total,
        queued_ids={str(call.get("id")) for call in queued_in(shelf, entries)},
    )


def _values(shelf: Shelf, state: State, bounds: Bounds, *, may_edit: bool = False) -> list[Value]:
    shown = dict(islice(state.items(), _VALUES_SHOWN))
    found = zip(shown, glimpses(shelf, list(shown.values()), bounds), strict=True)
    return [Value.of(key, glimpse, may_edit=may_edit) for key, glimpse in found]
