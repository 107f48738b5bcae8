"""What LangGraph's serializers wrote, as folded nodes. No class is imported and no pickle read."""

import json
from typing import Any

import ormsgpack

from agents.checkpoints import folding
from agents.checkpoints.packing import (
    OBJECTS,
    Node,
    Tag,
    Tagged,
    Unread,
    digest_of,
    pack,
    unpack,
)
from agents.core.errors import Invalid

# What the parsers raise for bytes that are not what they should be.
DAMAGE = (ValueError, TypeError, RecursionError, OverflowError, Invalid)

_PLAIN_ENCODINGS = ("msgpack", "json", "null", "bytes", "bytearray")
_OBJECTS_WITHIN_OBJECTS = 32  # Each level copies the bytes.
_MESSAGE_MODULES = {
    "HumanMessage": "human",
    "AIMessage": "ai",
    "SystemMessage": "system",
    "ToolMessage": "tool",
    "FunctionMessage": "function",
    "ChatMessage": "chat",
}


def is_opaque(encoding: str) -> bool:
    """Pickled or encrypted: only the agent's own serializer can read it."""
    return encoding not in _PLAIN_ENCODINGS


class Cutter:
    """Cuts values into pieces. It remembers each object, since every checkpoint repeats them."""

    def __init__(self) -> None:
        self.bodies: dict[bytes, bytes] = {}
        self.size = 0
        self.versions: dict[tuple[str, str, str], Node] = {}  # by namespace, channel and version
        self._objects: dict[tuple[int, bytes], Node] = {}
        self._level = 0

    def value(self, encoding: str, data: bytes) -> Node:
        return self.fold(self.load(encoding, data))

    def fold(self, node: Node) -> Node:
        return folding.fold(node, self._keep)

    def load(self, encoding: str, data: bytes) -> Node:
        """Its objects may be folded already, while the lists and maps around them are open."""
        if encoding == "null":
            return None
        if encoding == "msgpack":
            return self._unpack(data)
        if encoding == "json":
            return json.loads(data, object_hook=_revived)
        return Tagged(Tag.OPAQUE, [encoding, data])

    def _keep(self, body: bytes) -> bytes:
        if (digest := digest_of(body)) not in self.bodies:
            self.bodies[digest] = body
            self.size += len(body)
        return digest

    def _unpack(self, data: bytes) -> Node:
        return ormsgpack.unpackb(data, ext_hook=self._object, option=ormsgpack.OPT_NON_STR_KEYS)

    def _object(self, code: int, data: bytes) -> Node:
        if (known := self._objects.get((code, data))) is None:
            known = self._objects[code, data] = self.fold(self._opened(code, data))
        return known

    def _opened(self, code: int, data: bytes) -> Node:
        if not 0 <= code < Tag.REF or self._level >= _OBJECTS_WITHIN_OBJECTS:
            raise ValueError("LangGraph writes no such extension.")
        if code not in (*OBJECTS, Tag.SNAPSHOT):
            return Unread(code, data)
        self._level += 1
        try:
            content = self._unpack(data)
        finally:
            self._level -= 1
        match content:
            case ["builtins", "str" | "int" | "dict", _]:  # what MessagePack itself can't hold
                return unpack(pack(Unread(code, data)))
        return Tagged(code, content)


def _revived(node: dict[str, Any]) -> Node:
    """An object in the JSON of early versions and of LangGraph.js, as today's versions write it."""
    match node:
        case {"lc": 1, "type": "constructor", "id": [*_, str(name)], "kwargs": dict(fields)}:
            return _langchain_object(name, fields) or node
        case {"lc": 2, "type": "constructor", "id": [*path, str(name)]} if path:
            return _python_object(".".join(map(str, path)), name, node) or node
    return node


def _langchain_object(name: str, fields: dict[str, Any]) -> Node:
    if kind := _MESSAGE_MODULES.get(name.removesuffix("Chunk")):
        module = f"langchain_core.messages.{kind}"
        fields = {"content": "", **fields, "type": name if name.endswith("Chunk") else kind}
    elif name == "RemoveMessage":
        module = "langchain_core.messages.modifier"
    elif name == "Document":
        module = "langchain_core.documents.base"
    else:
        return None
    return Tagged(Tag.PYDANTIC_2, [module, name, fields, "model_validate_json"])


def _python_object(module: str, name: str, call: dict[str, Any]) -> Node:
    match module, name, call.get("method"), call.get("args") or [], call.get("kwargs") or {}:
        case "builtins", "bytes", "fromhex", [str(digits)], _:
            return bytes.fromhex(digits)
        case "langgraph.constants", "Send", _, [], {"node": target, "arg": argument}:
            return Tagged(Tag.ARGUMENTS, ["langgraph.types", name, [target, argument]])
        case _, _, str(method), [argument], _:
            return Tagged(Tag.METHOD, [module, name, argument, method])
        case _, _, _, [], dict(fields):
            is_langchains = module.startswith("langchain_core.")
            known = _langchain_object(name, fields) if is_langchains else None
            return known or Tagged(Tag.KEYWORDS, [module, name, fields])
        case _, _, None, list(arguments), fields if not fields:
            return Tagged(Tag.ARGUMENTS, [module, name, arguments])
    return None
