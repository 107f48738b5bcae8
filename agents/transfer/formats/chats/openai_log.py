"""Messages of OpenAI's Chat Completions, and items of its Responses and its Agents SDK."""

import re
from collections.abc import Iterator
from typing import Any

from django.utils.translation import gettext_lazy as _

from agents.threads.models import Speaker
from agents.transfer.files.bundle import Bundle, Source
from agents.transfer.formats.base import Format
from agents.transfer.formats.chats import picking
from agents.transfer.formats.chats.logs import Dialect
from agents.transfer.formats.chats.remarks import Remark
from agents.transfer.formats.chats.shapes import (
    Fields,
    as_text,
    elements,
    fields,
    text,
    time,
    unique,
)
from agents.transfer.formats.chats.transcript import Part, Transcript, call

_SIGN = re.compile(rb'"(role|call_id)"\s*:')
_ROLES = {"function": Speaker.TOOL, **{role.value: role for role in Speaker}}
_WORDS = ("text", "input_text", "output_text", "refusal")
_TOOL_USE = ("tool_use", "tool_result")  # Anthropic's parts, which are stored as they are
_BODIES = ("content", "tool_calls", "function_call")
_NOT_ARGUMENTS = ("id", "type", "status", "call_id")


def _pick(bundle: Bundle) -> list[Source]:
    return picking.holding(picking.json_files(bundle), _SIGN, _DIALECT.fits)


def _is_message(record: Fields) -> bool:
    if text(record, "role") in _ROLES:
        return any(key in record for key in _BODIES)
    return "call_id" in record and text(record, "type").endswith(("_call", "_call_output"))


def _listed(record: Fields) -> list[Any] | None:
    """Of a request, a response, or a record that has both."""
    sides = [record, *(fields(record.get(key)) for key in ("request", "body", "response"))]
    found = [message for side in sides for message in _messages(side)]
    return found if found or "messages" in record else None


def _messages(side: Fields) -> Iterator[Any]:
    if text(side, "input") and elements(side.get("output")):
        yield {"role": "user", "content": side["input"]}
    for key in ("messages", "items", "data", "input", "output"):
        yield from elements(side.get(key))
    for choice in elements(side.get("choices"))[:1]:
        yield fields(choice).get("message")


def _add(transcript: Transcript, item: Fields, zone: str) -> None:
    kind, role = text(item, "type"), _ROLES.get(text(item, "role"))
    own: Fields = {
        "id": unique(text(item, "id")),
        "at": time(item, "created_at", "timestamp", "created", zone=zone),
    }
    if role:
        name = text(item, "name")
        parts = [*_parts(item.get("content"), role, transcript), text(item, "refusal")]
        parts.append(text(fields(item.get("audio")), "transcript"))
        # The older `function` results have no id, and answer the call of their name.
        answers = (text(item, "tool_call_id") or name) if role == Speaker.TOOL else ""
        transcript.remark(Remark.REASONING, bool(text(item, "reasoning_content", "reasoning")))
        transcript.add(role, parts, name=name, calls=list(_calls(item)), answers=answers, **own)
    elif kind.endswith("_call_output"):
        parts = list(_parts(item.get("output"), Speaker.TOOL, transcript))
        transcript.add(Speaker.TOOL, parts, answers=text(item, "call_id"), **own)
    elif kind.endswith("_call") and "call_id" in item:
        rest = {key: value for key, value in item.items() if key not in _NOT_ARGUMENTS}
        arguments = item.get("arguments", item.get("input", rest))
        made = call(text(item, "call_id"), text(item, "name", "type"), arguments)
        transcript.add(Speaker.ASSISTANT, calls=[made], **own)
    elif kind.endswith("_call"):
        transcript.remark(Remark.HIDDEN)  # A search or the like, which OpenAI ran by itself.
    else:
        transcript.remark(Remark.REASONING if kind == "reasoning" else Remark.NOT_A_MESSAGE)


def _calls(message: Fields) -> Iterator[Fields]:
    for each in map(fields, elements(message.get("tool_calls"))):
        tool = fields(each.get("function") or each.get("custom")) or each
        arguments = next((tool[key] for key in ("arguments", "input", "args") if key in tool), None)
        yield call(text(each, "id"), text(tool, "name"), arguments)
    if older := fields(message.get("function_call")):
        yield call(text(older, "name"), text(older, "name"), older.get("arguments"))


def _parts(content: object, role: str, transcript: Transcript) -> Iterator[Part]:
    for given in content if isinstance(content, list) else [content]:
        part = fields(given)
        kind, words = text(part, "type"), text(part, "text", "refusal")
        if kind in _WORDS or (words and not kind):
            yield words or text(fields(part.get("text")), "value")
        elif "image" in kind or "screenshot" in kind:
            yield _image(part, transcript)
        elif "file" in kind or "audio" in kind or kind == "document":
            yield transcript.mention("file", text(fields(part.get("file")) or part, "filename"))
        elif kind in ("thinking", "reasoning"):
            transcript.remark(Remark.REASONING)
        elif kind in _TOOL_USE:
            yield part
        elif part and role != Speaker.TOOL:
            yield {"type": "data", "content": part}  # kept, though not as anyone's words
        else:
            yield as_text(given)


def _image(part: Fields, transcript: Transcript) -> Part:
    url = text(part, "image_url") or text(fields(part.get("image_url")), "url")
    if url.startswith(("https://", "http://")):
        return {"type": "image_url", "image_url": {"url": url}}
    return transcript.mention("image")


_DIALECT = Dialect("openai", _listed, _is_message, _add)
FORMAT = Format(_DIALECT.name, _("OpenAI message log"), _pick, _DIALECT.read)
