"""Values as MessagePack, and back as inert nodes. docs/checkpoints.md describes the format.

A payload may name any Python class. Here that name is only ever a string.
"""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from functools import partial
from typing import Any, TypeAlias

import ormsgpack

from agents.core import limits
from agents.core.errors import Invalid

Node: TypeAlias = Any  # None, bool, int, float, str, bytes, list, dict, or a class below
State: TypeAlias = dict[str, Node]

DIGEST_BYTES = 16
_TAGS_WITHIN_TAGS = 8  # Each level copies the bytes. Larger objects are pieces of their own.
_OPTIONS = ormsgpack.OPT_NON_STR_KEYS | ormsgpack.OPT_PASSTHROUGH_DATACLASS


class Tag(IntEnum):
    """MessagePack extension codes. Those under 100 are LangGraph's."""

    ONE_ARGUMENT = 0
    ARGUMENTS = 1
    KEYWORDS = 2
    METHOD = 3
    PYDANTIC_1 = 4
    PYDANTIC_2 = 5
    SNAPSHOT = 7  # a DeltaChannel's whole value
    REF = 100
    SPLICE = 101
    OPAQUE = 102  # [encoding, bytes] from a serializer that we can't read
    TRANSCRIPT = 103  # [id, message ids, messages]
    UPDATES = 104  # [[seed] or [], [[task id, update], …]]: a DeltaChannel's history


OBJECTS = range(Tag.PYDANTIC_2 + 1)  # each holds [module, class, content, …]
_PARSED = {*OBJECTS, Tag.SNAPSHOT, Tag.OPAQUE, Tag.TRANSCRIPT, Tag.UPDATES}


@dataclass(frozen=True, slots=True)
class Ref:
    """Stands for the value of a piece."""

    digest: bytes


@dataclass(frozen=True, slots=True)
class Splice:
    """In a list, stands for `count` items: those of a piece that is itself a list."""

    digest: bytes
    count: int


@dataclass(frozen=True, slots=True)
class Tagged:
    code: int
    content: Node


@dataclass(frozen=True, slots=True)
class Unread:
    """An extension that holds no other values, such as a NumPy array."""

    code: int
    data: bytes


class Malformed(Invalid):
    def __init__(self, field: str = "pieces") -> None:
        detail = "This is not MessagePack in the documented form, at most %d levels deep."
        super().__init__(detail % limits.STATE_DEPTH, field=field)


def digest_of(body: bytes) -> bytes:
    return hashlib.sha256(body).digest()[:DIGEST_BYTES]


def pack(node: Node) -> bytes:
    try:
        return ormsgpack.packb(node, default=_as_extension, option=_OPTIONS)
    except ormsgpack.MsgpackEncodeError:
        return ormsgpack.packb(_escaped(node), default=_as_extension, option=_OPTIONS)


def unpack(data: bytes | memoryview, level: int = 0) -> Node:
    try:
        hook = partial(_from_extension, level + 1)
        return ormsgpack.unpackb(data, ext_hook=hook, option=ormsgpack.OPT_NON_STR_KEYS)
    except ValueError as error:
        raise Malformed from error


def children(node: Node) -> Iterator[Node]:
    if isinstance(node, list):
        return iter(node)
    if isinstance(node, dict):
        return iter(node.values())
    return iter([node.content] if isinstance(node, Tagged) else ())


def digests_in(node: Node) -> set[bytes]:
    """The pieces that a node names itself."""
    found, stack = set(), [node]
    while stack:
        if isinstance(node := stack.pop(), Ref | Splice):
            found.add(node.digest)
        else:
            stack.extend(children(node))
    return found


def object_parts(node: Node) -> tuple[str, Node] | None:
    """The dotted class name and the content of a serialised Python object."""
    match node:
        case Tagged(code, [str(module), str(name), content, *_]) if code in OBJECTS:
            return f"{module}.{name}", content
    return None


def _as_extension(node: Node) -> ormsgpack.Ext:
    match node:
        case Ref(digest):
            return ormsgpack.Ext(Tag.REF, digest)
        case Splice(digest, count):
            return ormsgpack.Ext(Tag.SPLICE, digest + count.to_bytes(4))
        case Tagged(code, content):
            return ormsgpack.Ext(code, pack(content))
        case Unread(code, data):
            return ormsgpack.Ext(code, data)
    raise TypeError


def _from_extension(level: int, code: int, data: bytes) -> Node:
    if code == Tag.REF and len(data) == DIGEST_BYTES:
        return Ref(data)
    if code == Tag.SPLICE and len(data) == DIGEST_BYTES + 4:
        return Splice(data[:DIGEST_BYTES], int.from_bytes(data[DIGEST_BYTES:]))
    if code in (Tag.REF, Tag.SPLICE) or code < 0 or level > _TAGS_WITHIN_TAGS:
        raise Malformed
    if code not in _PARSED:
        return Unread(code, data)
    match content := unpack(data, level):
        case ["builtins", "str", [bytes(text), "utf-8", "surrogatepass"]]:
            return text.decode(errors="surrogatepass")
        case ["builtins", "int", [str(digits), 16]]:
            return int(digits, 16)
        case ["builtins", "dict", [list(pairs)]] if code == Tag.ARGUMENTS:
            return dict(pairs)
    return Tagged(code, content)


def _escaped(node: Node) -> Node:
    """MessagePack has no huge integers and no half surrogate pairs, so they go as constructors."""
    if isinstance(node, str) and not _is_utf8(node):
        return _builtin("str", node.encode(errors="surrogatepass"), "utf-8", "surrogatepass")
    if isinstance(node, int) and not -(2**63) <= node < 2**64:
        return _builtin("int", f"{node:x}", 16)
    if isinstance(node, list):
        return [_escaped(item) for item in node]
    if isinstance(node, dict):
        if not all(_is_utf8(key) for key in node if isinstance(key, str)):
            return _builtin("dict", [list(pair) for pair in node.items()])
        return {key: _escaped(item) for key, item in node.items()}
    return node


def _builtin(name: str, *arguments: Node) -> Tagged:
    return Tagged(Tag.ARGUMENTS, ["builtins", name, list(arguments)])


def _is_utf8(text: str) -> bool:
    try:
        text.encode()
    except UnicodeEncodeError:
        return False
    return True
