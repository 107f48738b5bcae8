"""Bodies of any size, spelt out as bytes, since their values would not fit in memory as well."""

import base64
import gzip
import hashlib
import json
from dataclasses import dataclass
from typing import Any

import ormsgpack

from agents.core import limits

ROOM = limits.BODY_BYTES - 4_096  # for one value, beside the rest of a body
HERE = "<here>"  # in a template, where the large value goes
_REF = 100  # the MessagePack extension that names a piece


@dataclass(frozen=True)
class Filler:
    """JSON that is just past a limit, or else as far past it as a body allows."""

    opening: bytes
    item: bytes
    separator: bytes
    closing: bytes
    counts_bytes: bool = False

    def past(self, limit: int) -> bytes:
        return self._of(limit // self._step + 1 if self.counts_bytes else limit + 1)

    def utmost(self) -> bytes:
        return self._of(ROOM // self._step)

    @property
    def _step(self) -> int:
        return len(self._numbered(0) + self.separator)

    def _numbered(self, number: int) -> bytes:
        return self.item % number if b"%" in self.item else self.item

    def _of(self, count: int) -> bytes:
        if b"%" in self.item:
            items = self.separator.join(map(self._numbered, range(count)))
        else:
            items = (self.item + self.separator) * (count - 1) + self.item
        return self.opening + items + self.closing


TEXT = Filler(b'"', b"a", b"", b'"')
# An empty object takes three bytes here and about seventy once it is parsed.
OBJECTS = Filler(b"[", b"{}", b",", b"]")
WORDS = Filler(b"[", b'"a"', b",", b"]")
ENTRIES = Filler(b"{", b'"%06x":"max"', b",", b"}")
JSON_BYTES = Filler(b'{"a":[', b"{}", b",", b"]}", counts_bytes=True)
PARTS_BYTES = Filler(b"[", b"{}", b",", b"]", counts_bytes=True)


def filled(template: object, value: bytes) -> bytes:
    return json.dumps(template).encode().replace(json.dumps(HERE).encode(), value)


def nested(depth: int) -> bytes:
    return b"[" * depth + b"]" * depth


def compressed(opening: bytes, item: bytes, size: int) -> bytes:
    """Gzip's members may follow one another, so one is packed and then repeated."""
    block = item * (2**20 // len(item))
    return gzip.compress(opening) + gzip.compress(block) * (size // len(block) + 1)


def packed(state: bytes, pieces: tuple[bytes, ...] = ()) -> bytes:
    checkpoint = {"checkpoint_id": "a", "frame": {}, "state": _base64(state)}
    body = {"thread_id": "packed", "checkpoint": checkpoint, "pieces": list(map(_base64, pieces))}
    return json.dumps(body).encode()


def packed_nest(depth: int) -> bytes:
    return packed(b"\x81\xa1a" + b"\x91" * depth + b"\x00")


def packed_objects(key: str, count: int) -> bytes:
    """Each takes one byte."""
    return packed(b"\x81" + ormsgpack.packb(key) + b"\xdd" + count.to_bytes(4) + b"\x80" * count)


def packed_doublings(count: int) -> bytes:
    """Each piece names the one before it twice."""
    pieces = [ormsgpack.packb("a" * 1_000)]
    for _ in range(count):
        pieces.append(ormsgpack.packb([_ref(pieces[-1])] * 2))
    return packed(ormsgpack.packb({"a": _ref(pieces[-1])}), tuple(pieces))


def _ref(piece: bytes) -> Any:
    return ormsgpack.Ext(_REF, hashlib.sha256(piece).digest()[:16])


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()
