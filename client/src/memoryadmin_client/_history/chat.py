"""The form in which another framework's messages go into a checkpoint.

Each is a chat message, which is all that the server reads, with the framework's own form in one
more field. An erasure leaves a placeholder without that field. An edit changes the chat message
alone. Where the two differ, the chat message is therefore the truth.
"""

from collections.abc import Sequence
from typing import Any

from memoryadmin_client._text import as_text

Json = dict[str, Any]
Part = str | Json  # words, or the outline of anything else

ERASED = "[erased]"


def message(
    role: str, parts: Sequence[Part], calls: Sequence[Json] = (), answers: str | None = None
) -> Json:
    content: str | list[Json]
    if all(isinstance(part, str) for part in parts):
        content = "\n".join(map(str, parts))
    else:
        content = [{"type": "text", "text": p} if isinstance(p, str) else p for p in parts]
    linked = {"tool_calls": [*calls], "tool_call_id": answers}
    return {"role": role, "content": content, **{k: v for k, v in linked.items() if v}}


def outline(kind: object) -> Json:
    return {"type": kind if isinstance(kind, str) else "other"}


def call(id: str, name: str, arguments: object) -> Json:
    function = {"name": name, "arguments": as_text(arguments or {})}
    return {"id": id, "type": "function", "function": function}


def text_of(message: Json) -> str:
    content = message.get("content") or ""
    if isinstance(content, str):
        return content
    return "\n".join(part["text"] for part in content if "text" in part)


def calls_of(message: Json) -> dict[str, Json]:
    """The name and the arguments of each, by its id."""
    return {call["id"]: call["function"] for call in message.get("tool_calls", ())}


def agree(one: Json, other: Json) -> bool:
    return text_of(one) == text_of(other) and calls_of(one) == calls_of(other)
