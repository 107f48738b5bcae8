"""Cuts serialised values into pieces and joins them again. The server's docs have the format.

It works on MessagePack alone, and remembers what it has cut. So a message is cut once, while a
change to it is still noticed: the message is serialised anew every time.
"""

import hashlib
import zlib
from collections.abc import Iterable
from typing import Any, NamedTuple

import ormsgpack

REF, SPLICE, OPAQUE, TRANSCRIPT, UPDATES = range(100, 105)
_OBJECTS = range(6)  # LangGraph's codes for [module, class, content, …]
_SNAPSHOT = 7
_HOLD_VALUES = {*_OBJECTS, _SNAPSHOT, OPAQUE, TRANSCRIPT, UPDATES}
_ESCAPES = tuple(b"\x93\xa8builtins" + ormsgpack.packb(name) for name in ("str", "int", "dict"))

_DIGEST_BYTES = 16
_SMALL_BYTES = 64
_INLINE_BYTES = 1_024
_RUN_BYTES = 96
_RUN_ITEMS = 64
_SHORT_LIST = 8


class Folded:
    """A MessagePack extension that is done: a ref, a splice or a small object."""

    __slots__ = ("count", "ends_run", "extension")

    def __init__(self, code: int, data: bytes, count: int = 1) -> None:
        self.extension, self.count = ormsgpack.Ext(code, data), count
        self.ends_run = _ends_run(self.extension)


class Wrapped(NamedTuple):
    """A joined value under one of memoryadmin's own codes."""

    code: int
    content: Any


class _Spliced(NamedTuple):
    items: list[Any]


class Pieces:
    def __init__(self) -> None:
        self.bodies: dict[bytes, bytes] = {}
        self.size = 0
        self._folded: dict[tuple[int, bytes], Folded] = {}
        self._runs: dict[tuple[Folded, ...], Folded] = {}
        self._objects: dict[bytes, ormsgpack.Ext] = {}

    def add(self, body: bytes) -> bytes:
        digest = hashlib.sha256(body).digest()[:_DIGEST_BYTES]
        if digest not in self.bodies:
            self.bodies[digest] = body
            self.size += len(body) + 200  # with the dictionaries' share
        return digest

    # Cutting

    def fold(self, data: bytes) -> Any:
        return self.fold_value(_unpack(data, self._fold_extension))

    def wrap(self, code: int, *parts: Any) -> Folded:
        return self._tagged(code, [self.fold_value(part) for part in parts])

    def fold_value(self, value: Any, limit: int = _INLINE_BYTES) -> Any:
        kind = type(value)
        if kind is list:
            items = [i if type(i) is Folded else self.fold_value(i, _SMALL_BYTES) for i in value]
            value = self._in_runs(items)
        elif kind is dict:
            value = {key: self.fold_value(item) for key, item in value.items()}
        elif kind is str or kind is bytes:
            if len(value) * 4 < _SMALL_BYTES:
                return value
            limit = _SMALL_BYTES
        else:
            return value
        body = pack(value)
        return Folded(REF, self.add(body)) if len(body) > limit else value

    def _fold_extension(self, code: int, data: bytes) -> Folded:
        folded = self._folded.get((code, data))
        if folded is None:
            if not _holds_values(code, data):
                folded = self._extension(code, data)
            elif code in _OBJECTS:
                module, name, *rest = _unpack(data, self._fold_extension)
                folded = self._tagged(code, [module, name, *map(self.fold_value, rest)])
            else:
                folded = self._tagged(code, self.fold(data))
            self._folded[code, data] = folded
            self.size += len(data)
        return folded

    def _tagged(self, code: int, content: Any) -> Folded:
        return self._extension(code, pack(content))

    def _extension(self, code: int, data: bytes) -> Folded:
        body = pack(ormsgpack.Ext(code, data))
        return Folded(REF, self.add(body)) if len(body) > _SMALL_BYTES else Folded(code, data)

    def _in_runs(self, items: list[Any]) -> list[Any]:
        if all(isinstance(item, int | float) for item in items):
            return items
        rest: list[Any] = []
        while len(items) > _SHORT_LIST:
            splices, start = [], 0
            for stop, item in enumerate(items, 1):
                ends = item.ends_run if type(item) is Folded else _ends_run(item)
                if (ends and stop - start > 1) or stop - start == _RUN_ITEMS:
                    splices.append(self._splice(items[start:stop]))
                    start = stop
            items, rest = splices, items[start:] + rest
        return items + rest

    def _splice(self, run: list[Any]) -> Folded:
        key = tuple(run) if all(type(item) is Folded for item in run) else None
        if key and (splice := self._runs.get(key)):
            return splice
        count = sum(item.count if type(item) is Folded else 1 for item in run)
        splice = Folded(SPLICE, self.add(pack(run)) + count.to_bytes(4, "big"), count)
        if key:
            self._runs[key] = splice
            self.size += 200
        return splice

    # Joining

    def unfold(self, data: bytes) -> Any:
        """The whole value, for `pack`. Its pieces must all be here."""
        return _flat(_unpack(data, self._unfold_extension))

    def code_of(self, data: bytes) -> int | None:
        """The extension code of a packed value, if it is one."""
        value = _unpack(data, Wrapped)
        if not isinstance(value, Wrapped):
            return None
        return self.code_of(self.bodies[value.content]) if value.code == REF else value.code

    def _unfold_extension(self, code: int, data: bytes) -> Any:
        if code == REF:
            if (value := self._objects.get(data)) is None:
                value = self.unfold(self.bodies[data])
                if type(value) is ormsgpack.Ext:
                    self._objects[data] = value
            return value
        if code == SPLICE:
            return _Spliced(self.unfold(self.bodies[data[:_DIGEST_BYTES]]))
        if not _holds_values(code, data):
            return ormsgpack.Ext(code, data)
        if code > SPLICE:
            return Wrapped(code, self.unfold(data))
        data = pack(self.unfold(data))
        self.size += len(data)
        return ormsgpack.Ext(code, data)


def pack(value: Any) -> bytes:
    return ormsgpack.packb(value, default=_extension_of, option=ormsgpack.OPT_NON_STR_KEYS)


def split(state: bytes) -> dict[str, bytes]:
    """A packed map as its packed values."""
    values = _unpack(state, ormsgpack.Ext)
    return {name: pack(value) for name, value in values.items()}


def join(values: dict[str, bytes]) -> bytes:
    return pack({name: _unpack(value, ormsgpack.Ext) for name, value in values.items()})


def digests_in(values: Iterable[bytes]) -> set[bytes]:
    """The pieces that packed values name themselves."""
    found = set()

    def note(code: int, data: bytes) -> None:
        if code in (REF, SPLICE):
            found.add(data[:_DIGEST_BYTES])
        elif code in _HOLD_VALUES:
            _unpack(data, note)

    for value in values:
        _unpack(value, note)
    return found


def _unpack(data: bytes, hook: Any) -> Any:
    return ormsgpack.unpackb(data, ext_hook=hook, option=ormsgpack.OPT_NON_STR_KEYS)


def _extension_of(value: Folded) -> ormsgpack.Ext:
    return value.extension


def _holds_values(code: int, data: bytes) -> bool:
    return code in _HOLD_VALUES and not data.startswith(_ESCAPES)


def _ends_run(item: Any) -> bool:
    body = pack(item)
    return zlib.crc32(body) % _RUN_BYTES < len(body)


def _flat(value: Any) -> Any:
    if type(value) is dict:
        return {key: _flat(item) for key, item in value.items()}
    if type(value) is not list:
        return value
    items = []
    for item in value:
        if type(item) is _Spliced:
            items += item.items
        else:
            items.append(item if type(item) is ormsgpack.Ext else _flat(item))
    return items
