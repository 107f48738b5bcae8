"""Messages of OpenAI's Chat Completions, and items of its Responses and its Agents SDK."""

import re
from collections.abc import Iterator
from typing import Any

from django.utils.translation import gettext_lazy as _

from agents.threads.models import Speaker
from agents.transfer.files.bundle import Bundle, Source
from agents.transfer.formats.base import Format
from agents.transfer.formats.chats import picking
from agents.transfer.formats.chats.lenient import (
    Fields,
    as_text,
    elements,
    fields,
    text,
    time,
    unique,
)
from agents.transfer.formats.chats.logs import Dialect
from agents.transfer.formats.chats.remarks import Remark
from agents.transfer.formats.chats.transcript import Part, Transcript, call

_SIGN = re.compile(rb'"(role|sender|call_id)"\s*:|"(from|type)"\s*:\s*"(human|ai|gpt)"')
_TURNS = {"human": Speaker.USER, "ai": Speaker.ASSISTANT, "gpt": Speaker.ASSISTANT}
_ROLES = {
    **{role.value: role for role in Speaker},
    **{"function": Speaker.TOOL, "model": Speaker.ASSISTANT, "bot": Speaker.ASSISTANT},
    **_TURNS,
}
_LISTS = (
    *("messages", "history", "chat_history", "conversation", "conversations"),
    *("items", "data", "input", "output", "preferred_output"),
)
_TIMES = ("created_at", "timestamp", "created", "createdAt")
_CONTENTS = ("content", "text", "parts", "value")
_WORDS = ("text", "input_text", "output_text", "refusal")
_TOOL_USE = ("tool_use", "tool_result")  # Anthropic's parts, which are stored as they are
_BODIES = (*_CONTENTS, "tool_calls", "function_call")
_NOT_ARGUMENTS = ("id", "type", "status", "call_id")


def _pick(bundle: Bundle) -> list[Source]:
    return picking.holding(picking.json_files(bundle), _SIGN, _DIALECT.fits)


def _is_message(record: Fields) -> bool:
    if not record.keys().isdisjoint(("statement", "fact", "memory")) and "content" not in record:
        return False  # A fact may say whose words it came from.
    if _role(record):
        # A fact may be of the type "user" too.
        is_plain = "role" in record or "sender" in record or text(record, "from", "type") in _TURNS
        return is_plain and any(key in _body(record) for key in _BODIES)
    return "call_id" in record and text(record, "type").endswith(("_call", "_call_output"))


def _role(record: Fields) -> str | None:
    return _ROLES.get(text(record, "role", "sender", "from", "type").lower())


def _body(message: Fields) -> Fields:
    """LangChain's `messages_to_dict` has it under `data`."""
    return fields(message.get("data")) if message.keys() == {"type", "data"} else message


def _listed(record: Fields) -> list[Any] | None:
    """Of a request, a response, or a record that has both."""
    sides = [fields(record.get("input")), record]
    sides += [fields(record.get(key)) for key in ("request", "body", "response")]
    sides.append(fields(sides[-1].get("body")))  # as the Batch API answers
    found = [message for side in sides for message in _messages(side)]
    if found and (answer := text(record, "response", "completion", "output")):
        found.append({"role": "assistant", "content": answer})
    return found if found or "messages" in record else None


def _messages(side: Fields) -> Iterator[Any]:
    if side.get("system") and side.get("messages"):
        yield {"role": "system", "content": side["system"]}
    if text(side, "input") and elements(side.get("output")):
        yield {"role": "user", "content": side["input"]}
    for key in _LISTS:
        listed = elements(side.get(key))
        yield from reversed(listed) if _is_newest_first(listed) else listed
    for choice in elements(side.get("choices"))[:1]:
        yield fields(choice).get("message")


def _is_newest_first(messages: list[Any]) -> bool:
    """As OpenAI lists a thread's messages."""
    times = [at for each in messages if (at := time(fields(each), *_TIMES, zone="UTC"))]
    is_falling = len(set(times)) > 1 and times == sorted(times, reverse=True)
    return is_falling and len(times) == len(messages)


def _add(transcript: Transcript, item: Fields, zone: str) -> None:
    kind, role, item = text(item, "type"), _role(item), _body(item)
    own: Fields = {
        "id": unique(text(item, "id")),
        "at": time(item, *_TIMES, zone=zone),
    }
    if role:
        name = text(item, "name")
        content = next((item[key] for key in _CONTENTS if item.get(key) is not None), None)
        parts = [*_parts(content, role, transcript), text(item, "refusal")]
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
        transcript.drop(Remark.HIDDEN)  # A search or the like, which OpenAI ran by itself.
    else:
        transcript.drop(Remark.REASONING if kind == "reasoning" else Remark.NOT_A_MESSAGE)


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
