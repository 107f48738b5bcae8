"""Finds the message, call or value that an operator wants to edit, as it stands in a checkpoint."""

import json
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.utils.translation import gettext as _

from agents.checkpoints import conversation, deltas, lists, messages
from agents.checkpoints.edits import MessageEdit, is_internal
from agents.checkpoints.folding import length
from agents.checkpoints.models import Checkpoint
from agents.checkpoints.plain import is_plain
from agents.checkpoints.replay import LOOK_BACK, queued_in
from agents.checkpoints.shelf import Shelf
from agents.core import limits
from agents.core.errors import Invalid
from agents.core.text import storable
from agents.dashboard.checkpoints.glimpse import Bounds, glimpses
from agents.dashboard.checkpoints.said import Said
from agents.dashboard.tool_calls import read_call
from agents.threads.models import Message
from agents.threads.writing import NewMessage

_NEAR = 25  # messages on each side of a guess
_SEARCHED_WHOLE = 4 * _NEAR
_EDITABLE = Bounds(items=5_000, nodes=10_000)


@dataclass(frozen=True)
class Target:
    kind: str  # message, call or value
    label: str
    text: str  # what the form begins with
    key: str = ""  # the message's id, the call's id, or the key of the state
    index: int | None = None
    fingerprint: UUID | None = None  # of a message

    def changes(self, new: Any) -> dict[str, Any]:
        """As `forking.fork` takes them."""
        if self.kind == "message":
            return {"messages": [MessageEdit(new, id=self.key or None, index=self.index)]}
        return {"tool_calls" if self.kind == "call" else "values": {self.key: new}}


def message_at(checkpoint: Checkpoint, index: int) -> Target:
    shelf = Shelf(checkpoint.thread_id)
    found = conversation.read(shelf, conversation.entries_at(shelf, checkpoint), index, index + 1)
    if not found:
        raise Invalid(_("This checkpoint has no such message."))
    return _message(found[0].message, index)


def message_like(checkpoint: Checkpoint, row: Message) -> Target | None:
    """A message of the transcript, or None if the checkpoint is known not to hold it.

    Nothing indexes a conversation by id. A long one is searched where the message would stand if
    nothing before it, or nothing after it, had been dropped. Failing that, saving will tell.
    """
    shelf = Shelf(checkpoint.thread_id)
    entries = conversation.entries_at(shelf, checkpoint)
    count, name = length(entries), row.revises or row.name
    first = Message.objects.filter(thread_id=row.thread_id, name=name).only("position").first()
    position = (first or row).position
    guesses = [position - 1, count - 1 - (checkpoint.thread.last_position - position)]
    spans = [(guess - _NEAR, guess + _NEAR) for guess in guesses]
    for start, stop in spans if count > _SEARCHED_WHOLE else [(0, count)]:
        found = [
            placed
            for placed in conversation.read(shelf, entries, start, stop)
            if placed.message.id == name
            or (not placed.message.id and placed.message.fingerprint == row.fingerprint)
        ]
        if found:
            # Without an id, equal messages differ by their place, with which the row's name begins.
            exact = (placed for placed in found if name.startswith(f"{placed.index}-"))
            placed = next(exact, found[-1])
            return _message(placed.message, placed.index)
    return as_transcribed(row) if count > _SEARCHED_WHOLE else None


def as_transcribed(row: Message) -> Target:
    name = row.revises or row.name
    return _message(NewMessage(id=name, role=row.role, name=row.author, content=row.text), None)


def transcribed_name(checkpoint: Checkpoint, target: Target) -> str:
    """What the transcript calls a message. One with no id is known by its words and its place."""
    if target.key or target.fingerprint is None:
        return target.key
    rows = Message.objects.filter(thread_id=checkpoint.thread_id, fingerprint=target.fingerprint)
    rows = rows.only("name", "revises").order_by("position")
    row = rows.filter(name__startswith=f"{target.index}-").last() or rows.last()
    return (row.revises or row.name) if row else ""


def queued_call(checkpoint: Checkpoint, id: str) -> Target:
    shelf = Shelf(checkpoint.thread_id)
    entries = conversation.entries_at(shelf, checkpoint)
    if id in map(messages.call_id, queued_in(shelf, entries)):
        # From the message itself: the copy that is made for reading replaces NUL and NaN.
        count = length(entries)
        for item in reversed(lists.stretch(shelf, entries, count - LOOK_BACK, count)):
            calls = (messages.fields_of(shelf.expand(item)) or {}).get("tool_calls")
            for call in calls if isinstance(calls, list) else ():
                if messages.call_id(call) == id:
                    found = read_call(call)
                    return Target("call", storable(found.name), _as_text(found.arguments), id)
    raise Invalid(_("This checkpoint has no such tool call."))


def value_at(checkpoint: Checkpoint, key: str) -> Target:
    shelf = Shelf(checkpoint.thread_id)
    state = deltas.self_contained(shelf, checkpoint)
    if key not in state or (checkpoint.packed_frame and is_internal(key)):
        raise Invalid(_("“%(key)s” is not a plain JSON value of this state.") % {"key": key})
    (glimpse,) = glimpses(shelf, [state[key]], _EDITABLE)
    if not glimpse.is_whole:
        raise _too_large()
    return Target("value", key, _as_text(glimpse.node), key)


def _message(message: NewMessage, index: int | None) -> Target:
    said = Said(message)
    if len(said.text) >= limits.MESSAGE_BYTES:  # It was cut when it was read.
        raise _too_large()
    return Target("message", said.speaker, said.text, message.id, index, message.fingerprint)


def _as_text(value: Any) -> str:
    if not is_plain(value):
        raise Invalid(_("This holds objects that JSON can't stand in for."))
    with suppress(ValueError):  # an integer of thousands of digits
        text = json.dumps(value, ensure_ascii=False, indent=2)
        # Half of a surrogate pair becomes the escape that JSON has for it.
        return text.encode(errors="backslashreplace").decode()
    raise _too_large()


def _too_large() -> Invalid:
    return Invalid(_("This is too large to edit here. The API can change it."))
