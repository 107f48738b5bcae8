"""An operator's changes to a state. A message or a call changes everywhere that it stands."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from django.utils.translation import gettext as _

from agents.checkpoints import conversation, lists, messages
from agents.checkpoints.models import Checkpoint
from agents.checkpoints.packing import Node, State, Tagged, pack
from agents.checkpoints.plain import is_plain
from agents.checkpoints.shelf import Shelf
from agents.core.errors import Invalid
from agents.core.text import storable
from agents.threads.writing import spoken_text


@dataclass(frozen=True)
class MessageEdit:
    """Names a message by its `id`, or by its `index` in the conversation if it has none."""

    content: str
    id: str | None = None
    index: int | None = None


class Edits:
    def __init__(
        self,
        shelf: Shelf,
        checkpoint: Checkpoint,
        state: State,
        reworded: Sequence[MessageEdit],
        arguments: Mapping[str, Any],
    ) -> None:
        self.shelf, self.checkpoint, self.state = shelf, checkpoint, state
        self._arguments = arguments
        self._by_id: dict[str, str] = {}
        self._by_index: dict[int, str] = {}
        self._found: set[str] = set()
        for edit in reworded:
            if id := edit.id or self._id_at(edit.index):
                self._by_id[id] = edit.content
            elif edit.index is not None:
                self._by_index[edit.index] = edit.content

    def applied(self, values: Mapping[str, Any]) -> State:
        """A value that does not change stays the very same object."""
        state = dict(self.state)
        if self._by_id or self._by_index or self._arguments:
            for key, whole in self.shelf.expand(self.state).items():
                edited = self._edited(whole)
                if key == self.checkpoint.messages_key and self._by_index:
                    edited = self._edited_in_place(edited)
                if pack(edited) != pack(whole):
                    state[key] = self.shelf.fold(edited)
        if self._by_id.keys() - self._found:
            raise _no_such_message()
        if self._arguments.keys() - self._found:
            raise Invalid(_("This checkpoint has no such tool call."), field="tool_calls")
        for key, value in values.items():
            if not self._may_set(key):
                detail = _("“%(key)s” is not a plain JSON value of this state.") % {
                    "key": storable(key)
                }
                raise Invalid(detail, field="values")
            state[key] = self.shelf.fold(value)
        return state

    def _may_set(self, key: str) -> bool:
        """JSON can't stand in for an object, nor for LangGraph's own channels."""
        if self.checkpoint.frame is None:
            return True
        return (
            key in self.state
            and not is_internal(key)
            and is_plain(self.shelf.expand(self.state[key]))
        )

    def _id_at(self, index: int | None) -> str:
        value = self.state.get(self.checkpoint.messages_key)
        entries = conversation.list_in(self.shelf, value) or []
        found = [] if index is None else conversation.read(self.shelf, entries, index, index + 1)
        if not found:
            raise _no_such_message()
        return found[0].message.id

    def _edited(self, node: Node) -> Node:
        if isinstance(node, Tagged):
            node = Tagged(node.code, self._edited(node.content))
        elif isinstance(node, list):
            node = [self._edited(item) for item in node]
        elif isinstance(node, dict):
            node = {key: self._edited(item) for key, item in node.items()}
            if (call := messages.call_id(node)) and call in self._arguments:
                self._found.add(call)
                return messages.with_arguments(node, self._arguments[call])
            fields = messages.fields_of(node) or {}
            if isinstance(id := fields.get("id"), str) and id in self._by_id:
                self._found.add(id)
                return _reworded(node, self._by_id[id])
        return node

    def _edited_in_place(self, value: Node) -> Node:
        items = lists.entries_of(self.shelf, value)
        if items is None:
            raise _no_such_message()
        for index, text in self._by_index.items():
            items[index] = _reworded(items[index], text)
        return value


def is_internal(key: str) -> bool:
    """A channel with which LangGraph runs the graph, as against one of the agent's state."""
    return key.startswith(("__", "branch:", "join:", "start:"))


def _reworded(message: Node, text: str) -> Node:
    """Images and tool calls among its parts stay."""
    fields = messages.fields_of(message) or {}
    content: Node = text
    if isinstance(parts := fields.get("content"), list):
        spoken = [isinstance(p, str | dict) and isinstance(spoken_text(p), str) for p in parts]
        content = [part for part, is_text in zip(parts, spoken, strict=True) if not is_text]
        content.insert(spoken.index(True) if any(spoken) else 0, {"type": "text", "text": text})
    return messages.with_fields(message, {**fields, "content": content})


def _no_such_message() -> Invalid:
    return Invalid(_("This checkpoint has no such message."), field="messages")
