"""Takes erased messages out of states. Each leaves a placeholder, so the thread still resumes."""

import json
from collections.abc import Collection, Iterator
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
from agents.checkpoints.plain import as_json, as_storable
from agents.checkpoints.shelf import Shelf
from agents.core.ids import keyed_hash
from agents.threads.models import Message, Thread
from agents.threads.writing import NewMessage

ERASED = "[erased]"
ERASED_TOOL = "erased"  # No tool has this name, so a queued call fails and does nothing.
# A shorter text is replaced only where words are expected. Elsewhere "done" may be a status.
DISTINCTIVE_CHARS = 12

_WORDING_KEYS = ("content", "text", "messages")
_KEPT_FIELDS = ("id", "role", "type", "tool_call_id", "status")
# What a part of a message has in common with others, or is linked to them by.
_FORMAL_KEYS = ("type", "mime_type", "media_type", "tool_use_id")


def message_stone(thread: Thread, name: str, fingerprint: UUID) -> UUID:
    """Recognises an erased message in a thread or its copies. `name` is "" if it has no id."""
    return keyed_hash("checkpointed message", thread.copy_of or thread.id, name, fingerprint)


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
        self._quotes: list[str] = []  # longest first
        self._call_ids: set[str] = set()
        self._arguments: list[Node] = []
        self._cleaned: dict[tuple[bytes, bool], bytes] = {}
        # What the transcript still shows is not erased, even if it quotes what was.
        standing = Message.objects.filter(thread_id=shelf.thread_id)
        self._standing: set[str | UUID] = set()
        self._standing_calls: dict[str | None, list[Node]] = {}
        for name, fingerprint, calls in standing.values_list("name", "fingerprint", "tool_calls"):
            self._standing |= {name, fingerprint}
            for call in calls or []:
                self._standing_calls.setdefault(messages.call_id(call), []).append(call)

    def add(self, message: NewMessage, node: Node = None) -> None:
        self._erased.add((message.id, message.fingerprint))
        content = (messages.fields_of(node) or {}).get("content")
        parts = content if isinstance(content, list) else [content]
        said = [part for part in parts if not messages.call_id(part)]
        self._texts.update(_texts_in([message.text, said], _FORMAL_KEYS))
        for call in [*(message.tool_calls or []), *filter(messages.call_id, parts)]:
            self._call_ids.update(filter(None, [messages.call_id(call)]))
            if arguments := messages.arguments_of(call):
                self._arguments.append(arguments)
                texts = _texts_in(arguments, ("type",))
                self._texts.update(filter(_is_telling, texts))
        distinctive = (text for text in self._texts if len(text) >= DISTINCTIVE_CHARS)
        quotes = {form for text in distinctive for form in _quoted_forms(text)}
        self._quotes = sorted(quotes, key=lambda quote: (-len(quote), quote))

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
                if (message.id or message.fingerprint) in self._standing:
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
        for quote in self._quotes:
            if quote in text:
                text = text.replace(quote, ERASED)
        return text

    def _clean_dict(self, node: dict[Node, Node]) -> Node:
        if node.keys() & {"args", "function", "input", "arguments"}:
            whole = self.shelf.expand(node)
            if id := messages.call_id(whole):
                if as_storable(as_json(whole)) in self._standing_calls.get(id, ()):
                    return node  # A queued call must do what its message says.
                if id in self._call_ids:
                    return messages.with_arguments(whole, {}, ERASED_TOOL)
            elif whole.get("args") in self._arguments:  # a request for approval describes them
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
            case (name, str()) if "Secret" not in name:  # a date, a UUID or an enum's value
                return content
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
    content = fields.get("content")
    parts = _tool_parts(content) if isinstance(content, list) and not calls else []
    return messages.with_fields(node, {"content": parts or ERASED, **kept})


def _tool_parts(content: list[Node]) -> list[Node]:
    """In Anthropic's form, calls and results are parts of the content."""
    results = [
        {"type": "tool_result", "tool_use_id": id, "content": ERASED}
        for id in filter(None, map(messages.answered_id, content))
    ]
    calls = [
        {"type": "tool_use", "id": id, "name": ERASED_TOOL, "input": {}}
        for part in content
        if (id := messages.call_id(part)) and part.get("type") == "tool_use"
    ]
    return [{"type": "text", "text": ERASED}, *calls] if calls else list(results)


def _is_telling(argument: str) -> bool:
    """One like `billing_agent` names a node or a mode, which the graph needs in order to go on."""
    return len(argument) >= DISTINCTIVE_CHARS and not (argument.isidentifier() and "_" in argument)


def _quoted_forms(text: str) -> set[str]:
    """A prompt or a log often has it inside of JSON or of a `repr`."""
    escaped = (json.dumps(text), json.dumps(text, ensure_ascii=False), repr(text))
    return {text, *(form[1:-1] for form in escaped)}


def _texts_in(node: Node, skipped: Collection[str]) -> Iterator[str]:
    if isinstance(node, str) and node.strip():
        yield node
    for child in (
        [item for key, item in node.items() if key not in skipped]
        if isinstance(node, dict)
        else children(node)
    ):
        yield from _texts_in(child, skipped)


def _same_or(old: list[Node], new: list[Node]) -> list[Node]:
    return old if all(a is b for a, b in zip(old, new, strict=True)) else new
