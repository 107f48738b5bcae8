"""Pydantic AI's messages as chat messages, and back.

A response is one chat message. A request is one for each of its parts, so that the user's words are
erased apart from the tool results that were sent with them.
"""

from collections.abc import Collection, Sequence
from typing import Any

from pydantic_ai.messages import ModelMessage, ModelMessagesTypeAdapter

from memoryadmin_client._history import chat
from memoryadmin_client._history.chat import Json, Part
from memoryadmin_client._text import as_text

OWN = "pydantic_ai"
_ROLES = {
    "user-prompt": "user",
    "speech": "user",
    "tool-return": "tool",
    "system-prompt": "system",
    "retry-feedback": "system",  # The model reads it as the user's, who never said it.
}
_WORDS = ("text-content", "structured-content")
_FILES = ("binary", "image-url", "audio-url", "video-url", "document-url", "uploaded-file")
# What an erased message has for a time. It is fixed, so that two loads give equal messages.
_NO_TIME = "1970-01-01T00:00:00Z"


def to_chat(entry_id: str, message: ModelMessage) -> list[Json]:
    """The first has the entry's id, and the message's own fields."""
    [whole] = ModelMessagesTypeAdapter.dump_python([message], mode="json")
    if whole["kind"] == "response":
        return [{"id": entry_id, **_shown(whole), OWN: whole}]
    parts = whole["parts"]
    pieces = [{**whole, "parts": parts[:1]}, *({"parts": [part]} for part in parts[1:])]
    messages = [
        {"id": f"{entry_id}.{n}" if n else entry_id, **_shown(piece), OWN: piece}
        for n, piece in enumerate(pieces)
    ]
    if all(one.get("role") != "tool" for one in messages):
        return messages
    # A tool's `ToolReturn.content` looks just like a prompt, and must not pass for the user's word.
    return [{**one, "role": "tool"} if one.get("role") == "user" else one for one in messages]


def entry_id_of(message: Json) -> str:
    return str(message["id"]).partition(".")[0]


def is_as_written(message: Json) -> bool:
    return OWN in message and chat.agree(message, _shown(message[OWN]))


def from_chat(entries: Sequence[Sequence[Json]]) -> list[ModelMessage]:
    """Takes a conversation as the chat messages of each entry."""
    everything = [message for entry in entries for message in entry]
    answered = {message.get("tool_call_id") for message in everything}
    tools: dict[str, str] = {}
    whole = []
    for entry in entries:
        pieces = []
        for message in entry:
            tools |= {id: call["name"] for id, call in chat.calls_of(message).items()}
            pieces.append(_piece(message, tools, answered))
        parts = [part for piece in pieces for part in piece["parts"]]
        whole.append({"kind": "request", **pieces[0], "parts": parts})
    return ModelMessagesTypeAdapter.validate_python(whole)


def _shown(piece: Json) -> Json:
    """Empty for Pydantic AI's own bookkeeping, which stays out of the transcript."""
    if piece.get("kind") == "response":
        calls = [part for part in piece["parts"] if _is_call(part)]
        return chat.message(
            "assistant",
            [_said(part) for part in piece["parts"] if not _is_call(part)],
            [chat.call(call["tool_call_id"], call["tool_name"], call["args"]) for call in calls],
        )
    match piece["parts"]:
        case [{"part_kind": kind} as part] if role := _ROLES.get(kind):
            content = part.get("transcript", part.get("content"))
            return chat.message(role, _parts(content, role), answers=part.get("tool_call_id"))
    return {}


def _is_call(part: Json) -> bool:
    return bool(part["part_kind"] == "tool-call")


def _said(part: Json) -> Part:
    if part["part_kind"] == "text":
        return str(part["content"])
    return part.get("transcript") or chat.outline(part["part_kind"])


def _parts(content: Any, role: str) -> list[Part]:
    items = content if isinstance(content, list) else [content]
    if role != "user" and not any(_kind(item) in _FILES for item in items):
        return [as_text(content)]
    return [_part(item) for item in items if _kind(item) != "cache-point" and item is not None]


def _part(item: Any) -> Part:
    if (kind := _kind(item)) in _FILES:
        return chat.outline("image" if "image" in f"{kind} {item.get('media_type')}" else "file")
    return as_text(item.get("content") if kind in _WORDS else item)


def _kind(item: object) -> object:
    return item.get("kind") if isinstance(item, dict) else None


def _piece(message: Json, tools: dict[str, str], answered: Collection[str | None]) -> Json:
    if OWN not in message:
        return _placeholder(message, tools, answered)
    piece: Json = message[OWN]
    if is_as_written(message):
        return piece
    if message["role"] == "assistant":
        return {**piece, "parts": _edited(piece, message)}
    [part], text = piece["parts"], chat.text_of(message)
    if "transcript" in part:
        return {**piece, "parts": [{**part, "transcript": text}]}
    items = part["content"] if isinstance(part["content"], list) else []
    files = [item for item in items if _kind(item) in _FILES]
    return {**piece, "parts": [{**part, "content": [text, *files] if files else text}]}


def _edited(response: Json, message: Json) -> list[Json]:
    calls = chat.calls_of(message)
    parts = [
        {**part, "tool_name": call["name"], "args": call["arguments"]}
        if _is_call(part) and (call := calls.get(part["tool_call_id"]))
        else part
        for part in response["parts"]
    ]
    if (text := chat.text_of(message)) == chat.text_of(_shown(response)):
        return parts
    # Its reasoning may repeat what was taken out of the text.
    return [{"part_kind": "text", "content": text}, *filter(_is_call, parts)]


def _placeholder(message: Json, tools: dict[str, str], answered: Collection[str | None]) -> Json:
    """A call that still waits goes too: the agent would take no prompt until it had a result."""
    part = {"content": chat.text_of(message), "timestamp": _NO_TIME}
    if message["role"] == "assistant":
        calls = [
            {"part_kind": "tool-call", "tool_call_id": id, "tool_name": call["name"], "args": {}}
            for id, call in chat.calls_of(message).items()
            if id in answered
        ]
        parts = [{"part_kind": "text", "content": part["content"]}, *calls]
        return {"kind": "response", "timestamp": _NO_TIME, "parts": parts}
    if id := message.get("tool_call_id"):
        part |= {"part_kind": "tool-return", "tool_call_id": id, "tool_name": tools.get(id, "")}
    else:
        part["part_kind"] = "system-prompt" if message["role"] == "system" else "user-prompt"
    return {"parts": [part]}
