"""Reads a message in any of the shapes that are stored, and gives it in OpenAI's."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from agents.checkpoints import messages
from agents.contexts.meter import Chat
from agents.threads.models import Speaker
from agents.threads.writing import NewMessage, spoken_text

_IMAGES = ("image", "image_url", "input_image")
_MEDIA = (*_IMAGES, "audio", "input_audio", "video", "file", "input_file", "document")
_PAYLOADS = {"image_url": ["url"], "input_audio": ["data"], "file": ["file_id", "file_data"]}
_CALLS = ("tool_use", "tool_call", "function_call")
_NOT_IN_A_NAME = re.compile(r"[\s<>|\\/]")
_NOT_IN_A_TOOLS_NAME = re.compile(r"[^\w-]", re.ASCII)
_NAME_CHARS = 64


@dataclass(frozen=True)
class Call:
    id: str  # "" if it came with none
    name: str
    arguments: str

    def as_chat(self) -> Chat:
        function = {"name": self.name, "arguments": self.arguments}
        return {"id": self.id, "type": "function", "function": function}


@dataclass(frozen=True, kw_only=True)
class Said:
    role: str
    text: str = ""
    name: str = ""
    media: Sequence[Chat] = ()
    unseen: int = 0  # media that can't be passed on, such as an image known only by its type
    calls: Sequence[Call] = ()
    call_id: str = ""


def read(message: NewMessage) -> list[Said]:
    """One message, or in Anthropic's form the results that it carries and then what is left."""
    content = message.content
    parts = (
        [part for part in content if isinstance(part, dict)] if isinstance(content, list) else []
    )
    results = [_result(part) for part in parts if part.get("type") == "tool_result"]
    media = [part for part in parts if part.get("type") in _MEDIA]
    passed = list(filter(None, map(_medium, media))) if message.role == Speaker.USER else []
    calls = message.tool_calls or [part for part in parts if part.get("type") in _CALLS]
    said = Said(
        role=message.role,
        text=message.text or "",
        name=_NOT_IN_A_NAME.sub("_", message.name or "")[:_NAME_CHARS],
        media=passed,
        unseen=len(media) - len(passed),
        calls=list(map(_call, calls)) if message.role == Speaker.ASSISTANT else (),
        call_id=message.tool_call_id or "",
    )
    return [*results, said] if not results or said.text.strip() or media else results


def begins_turn(message: NewMessage) -> bool:
    if message.role != Speaker.USER:
        return False
    last = read(message)[-1]
    return last.role == Speaker.USER and bool(last.text.strip() or last.media or last.unseen)


def _result(part: dict[str, Any]) -> Said:
    content = part.get("content")
    texts = [
        spoken_text(inner)
        for inner in (content if isinstance(content, list) else [content])
        if isinstance(inner, str | dict)
    ]
    text = "\n".join(text for text in texts if isinstance(text, str))
    return Said(role=Speaker.TOOL, text=text, call_id=_text(part, "tool_use_id", "id"))


def _call(call: dict[str, Any]) -> Call:
    function = call["function"] if isinstance(call.get("function"), dict) else call
    name = _NOT_IN_A_TOOLS_NAME.sub("_", _text(function, "name"))[:_NAME_CHARS]
    return Call(_text(call, "call_id", "id"), name or "unknown_tool", _arguments(function))


def _arguments(function: dict[str, Any]) -> str:
    """Always a JSON object. One that came as text stays as it was written."""
    given = next((function[key] for key in ("args", "input", "arguments") if key in function), None)
    if isinstance(given, str) and isinstance(messages.arguments_of(function), dict):
        return given
    if not isinstance(given, dict):
        given = {} if given in (None, "") else {"input": given}
    return json.dumps(given, ensure_ascii=False)


def _medium(part: dict[str, Any]) -> Chat | None:
    kind = part["type"]
    inner = part.get(kind)
    if isinstance(inner, dict) and _text(inner, *_PAYLOADS.get(kind, ())):
        return {"type": kind, kind: inner}
    if kind not in _IMAGES:
        return None
    source = part["source"] if isinstance(part.get("source"), dict) else part
    url = _text(source, "url", "image_url")
    data, media_type = _text(source, "data", "base64"), _text(source, "media_type", "mime_type")
    if not url and data and media_type:
        url = f"data:{media_type};base64,{data}"
    return {"type": "image_url", "image_url": {"url": url}} if url else None


def _text(fields: dict[str, Any], *keys: str) -> str:
    return next((fields[key] for key in keys if isinstance(fields.get(key), str)), "")
