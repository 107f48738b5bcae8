"""Values as JSON. What was sent as JSON comes back exactly; anything else is described."""

import base64
import math
from typing import Any

from agents.checkpoints.packing import Node, Tag, Tagged, Unread, object_parts
from agents.core import limits
from agents.core.text import storable

TYPE = "$type"
OPAQUE = "opaque"
_LONGEST_INT_BITS = 14_284  # Python writes and reads 4,300 digits at most.


def as_json(node: Node) -> Any:
    """Takes an expanded value. An object becomes its fields, with its class under `$type`."""
    if isinstance(node, list):
        return [as_json(item) for item in node]
    if isinstance(node, dict):
        return {k if isinstance(k, str) else repr(k): as_json(item) for k, item in node.items()}
    if parts := object_parts(node):
        fields = as_json(parts[1])
        return {TYPE: parts[0], **(fields if isinstance(fields, dict) else {"value": fields})}
    match node:
        case int() if node.bit_length() > _LONGEST_INT_BITS:
            return {TYPE: "int", "hex": f"{node:x}"}
        case bytes():
            return {TYPE: "bytes", "base64": base64.b64encode(node).decode()}
        case Tagged(Tag.SNAPSHOT, inner) | Tagged(Tag.TRANSCRIPT, [_, _, inner]):
            return as_json(inner)
        case Tagged(Tag.UPDATES, [list(seed), list(updates)]):
            return {TYPE: "updates", "start": as_json(seed), "updates": as_json(updates)}
        case Tagged(Tag.OPAQUE, [str(encoding), bytes(data)]):
            return {TYPE: OPAQUE, "encoding": encoding, "bytes": len(data)}
        case Tagged(code) | Unread(code):
            return {TYPE: OPAQUE, "encoding": f"msgpack extension {code}"}
    return node


def is_plain(node: Node) -> bool:
    """Whether an expanded value survives a trip through JSON."""
    if isinstance(node, list):
        return all(map(is_plain, node))
    if isinstance(node, dict):
        return all(isinstance(key, str) and is_plain(item) for key, item in node.items())
    return node is None or isinstance(node, str | int | float)


def as_storable(value: Any, room: int = limits.JSON_DEPTH) -> Any:
    """JSON that PostgreSQL and a page will take, for the copies that are only there to be read."""
    if isinstance(value, str):
        return storable(value)
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    if isinstance(value, int) and value.bit_length() > 4_096:
        return "…"
    if isinstance(value, list | dict) and not room:
        return "…"
    if isinstance(value, list):
        return [as_storable(item, room - 1) for item in value]
    if isinstance(value, dict):
        return {storable(key): as_storable(item, room - 1) for key, item in value.items()}
    return value
