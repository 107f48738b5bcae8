"""Takes erased messages out of states. Each leaves a placeholder, so the thread still resumes."""

from collections.abc import Iterator
from uuid import UUID

from agents.checkpoints import messages
from agents.checkpoints.packing import (
    Node,
    Ref,
    Splice,
    State,
    Tag,
    Tagged,
    children,
    object_parts,
    pack,
)
from agents.checkpoints.shelf import Shelf
from agents.core.ids import keyed_hash
from agents.threads.models import Message
from agents.threads.writing import NewMessage

ERASED = "[erased]"
ERASED_TOOL = "erased"  # No tool has this name, so a queued call fails and does nothing.
# A shorter text is replaced only where words are expected. Elsewhere "done" may be a status.
DISTINCTIVE_CHARS = 12

_WORDING_KEYS = ("content", "text", "messages")
_KEPT_FIELDS = ("id", "role", "type", "tool_call_id", "status")


def message_stone(thread_id: UUID, name: str, fingerprint: UUID) -> UUID:
    """Recognises an erased message that a run still holds. `name` is "" if it has no id."""
    return keyed_hash("checkpointed message", thread_id, name, fingerprint)


def messages_in(shelf: Shelf, nodes: list[Node]) -> Iterator[tuple[NewMessage, Node]]:
    """Each message that stands in these nodes themselves, as read and as an expanded node."""
    stack = list(nodes)
    while stack:
        node = stack.pop()
        if messages.fields_of(_with_fields_opened(shelf, node)):
            whole = shelf.expand(node)
            if message := messages.read(whole):
                yield message, whole
        stack.extend(children(node))


class Redaction:
    """Learns which messages are erased, and then cleans any value of their thread."""

    def __init__(self, shelf: Shelf) -> None:
        self.shelf = shelf
        self._erased: set[tuple[str, UUID]] = set()
        self._texts: set[str] = set()
        self._call_ids: set[str] = set()
        self._arguments: list[Node] = []
        self._cleaned: dict[tuple[bytes, bool], bytes] = {}
        # What the transcript still shows is not erased, even if it quotes what was.
        standing = Message.objects.filter(thread_id=shelf.thread_id)
        self._standing = set(standing.values_list("name", flat=True))

    def add(self, message: NewMessage, node: Node = None) -> None:
        self._erased.add((message.id, message.fingerprint))
        content = (messages.fields_of(node) or {}).get("content")
        self._texts.update(_texts_in([message.text, content]))
        for call in message.tool_calls or []:
            self._call_ids.update(filter(None, [messages.call_id(call)]))
            if arguments := call.get("args"):
                self._arguments.append(arguments)
                self._texts.update(t for t in _texts_in(arguments) if len(t) >= DISTINCTIVE_CHARS)

    def clean_state(self, state: State, messages_key: str) -> State:
        """Its keys are the names of channels, and stay."""
        wording = (*_WORDING_KEYS, messages_key)
        return {key: self.clean(node, is_wording=key in wording) for key, node in state.items()}

    def clean(self, node: Node, *, is_wording: bool = False) -> Node:
        """Gives the very same object if nothing in it changes."""
        if isinstance(node, Ref | Splice):
            digest = self._clean_piece(node, is_wording)
            if digest == node.digest:
                return node
            return Ref(digest) if isinstance(node, Ref) else Splice(digest, node.count)
        if isinstance(node, str):
            return self._clean_text(node, is_wording)
        if messages.fields_of(_with_fields_opened(self.shelf, node)):
            whole = self.shelf.expand(node)
            if message := messages.read(whole):
                if (message.id, message.fingerprint) in self._erased:
                    return _placeholder(whole)
                if message.id in self._standing:
                    return node
        if isinstance(node, dict):
            return self._clean_dict(node)
        if isinstance(node, list):
            return _same_or(node, [self.clean(item, is_wording=is_wording) for item in node])
        if isinstance(node, Tagged) and node.code != Tag.OPAQUE:
            content = self._clean_content(node, is_wording)
            return node if content is node.content else Tagged(node.code, content)
        return node

    def _clean_piece(self, node: Ref | Splice, is_wording: bool) -> bytes:
        if (key := (node.digest, is_wording)) not in self._cleaned:
            old = self.shelf.node(node.digest)
            if isinstance(node, Splice):  # Two items in a run are not a (role, text) pair.
                run = self.shelf.run(node)
                new = _same_or(old, [self.clean(item, is_wording=is_wording) for item in run])
            else:
                new = self.clean(old, is_wording=is_wording)
            self._cleaned[key] = node.digest if new is old else self.shelf.keep(pack(new))
        return self._cleaned[key]

    def _clean_text(self, text: str, is_wording: bool) -> str:
        if is_wording and text in self._texts:
            return ERASED
        for erased in sorted(self._texts, key=len, reverse=True):
            if len(erased) >= DISTINCTIVE_CHARS and erased in text:
                text = text.replace(erased, ERASED)
        return text

    def _clean_dict(self, node: dict[Node, Node]) -> Node:
        if self._call_ids and node.keys() & {"args", "function", "input", "arguments"}:
            whole = self.shelf.expand(node)
            if messages.call_id(whole) in self._call_ids:
                return messages.with_arguments(whole, {}, ERASED_TOOL)
            if whole.get("args") in self._arguments:  # a request for approval, which describes them
                return {key: ERASED for key in whole if key != "args"} | {"args": {}}
        items = [
            item
            if key in _KEPT_FIELDS and messages.fields_of(node)
            else self.clean(item, is_wording=key in _WORDING_KEYS)
            for key, item in node.items()
        ]
        keys = [self._clean_text(key, False) if isinstance(key, str) else key for key in node]
        if keys == list(node) and _same_or(old := list(node.values()), items) is old:
            return node
        return dict(zip(keys, items, strict=True))

    def _clean_content(self, node: Tagged, is_wording: bool) -> Node:
        """Leaves the names of classes and of graph nodes, whatever somebody once typed."""
        content = node.content
        match object_parts(node):
            case None:
                return self.clean(content, is_wording=is_wording)
            case ("langgraph.types.Send", [target, *rest]):
                cleaned = _same_or(content[2], [target, *map(self.clean, rest)])
            case _:
                cleaned = self.clean(content[2], is_wording=is_wording)
        return _same_or(content, [*content[:2], cleaned, *content[3:]])


def _with_fields_opened(shelf: Shelf, node: Node) -> Node:
    """An object with many fields keeps them in a piece of their own."""
    if (parts := object_parts(node)) and isinstance(parts[1], Ref):
        return Tagged(node.code, [*node.content[:2], shelf.open(parts[1])])
    return node


def _placeholder(node: Node) -> Node:
    """Tool calls keep their ids, or their results would make the conversation invalid."""
    fields = messages.fields_of(node) or {}
    kept = {name: value for name, value in fields.items() if name in _KEPT_FIELDS}
    if isinstance(calls := fields.get("tool_calls"), list):
        kept["tool_calls"] = [
            messages.with_arguments(
                {key: call[key] for key in call.keys() & {"id", "type", "args", "function"}},
                {},
                ERASED_TOOL,
            )
            for call in calls
            if messages.call_id(call)
        ]
    return messages.with_fields(node, {"content": ERASED, **kept})


def _texts_in(node: Node) -> Iterator[str]:
    if isinstance(node, str) and node.strip():
        yield node
    for child in (
        [item for key, item in node.items() if key != "type"]
        if isinstance(node, dict)
        else children(node)
    ):
        yield from _texts_in(child)


def _same_or(old: list[Node], new: list[Node]) -> list[Node]:
    return old if all(a is b for a, b in zip(old, new, strict=True)) else new
