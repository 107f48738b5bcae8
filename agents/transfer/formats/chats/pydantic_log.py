"""Pydantic AI's messages, as `all_messages_json()` writes them."""

import re
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from django.utils.translation import gettext_lazy as _

from agents.threads.models import Speaker
from agents.transfer.files.bundle import Bundle, Source
from agents.transfer.formats.base import Format
from agents.transfer.formats.chats import picking
from agents.transfer.formats.chats.lenient import Fields, as_text, elements, fields, text, time
from agents.transfer.formats.chats.logs import Dialect
from agents.transfer.formats.chats.remarks import Remark
from agents.transfer.formats.chats.transcript import Part, Transcript, call

# A part's kind comes after its content, which may be longer than what is looked through.
_SIGN = re.compile(rb'"part_kind"\s*:|"parts"\s*:\s*\[\s*\{\s*"content"')


def _pick(bundle: Bundle) -> list[Source]:
    return picking.holding(picking.json_files(bundle), _SIGN, _DIALECT.fits)


def _is_message(record: Fields) -> bool:
    return text(record, "kind") in ("request", "response") and "parts" in record


def _listed(record: Fields) -> list[Any] | None:
    lists = (record.get(key) for key in ("messages", "message_history", "history"))
    return next((each for each in lists if isinstance(each, list)), None)


def _add(transcript: Transcript, message: Fields, zone: str) -> None:
    parts = [fields(part) for part in elements(message.get("parts"))]
    at = time(message, "timestamp", zone=zone)
    if not _is_message(message):
        transcript.drop(Remark.NOT_A_MESSAGE)
    elif message["kind"] == "response":
        _add_response(transcript, parts, at)
    else:
        transcript.remark(Remark.INSTRUCTIONS, bool(message.get("instructions")))
        for part in parts:
            _add_request(transcript, part, time(part, "timestamp", zone=zone) or at)


def _add_request(transcript: Transcript, part: Fields, at: datetime | None) -> None:
    content = part.get("content")
    match text(part, "part_kind"):
        case "user-prompt":
            transcript.add(Speaker.USER, list(_prompt(content, transcript)), at=at)
        case "speech":
            transcript.add(Speaker.USER, [text(part, "transcript")], at=at)
        case "tool-return":
            _add_result(transcript, part, at)
        case "retry-prompt" if part.get("tool_name"):
            _add_result(transcript, part, at)
        case "system-prompt" | "retry-prompt" | "retry-feedback":
            # The model gets a retry in the user's role, but it is the program that asks.
            transcript.add(Speaker.SYSTEM, [as_text(content)], at=at)
        case _:
            transcript.remark(Remark.OTHER_PART)


def _add_response(transcript: Transcript, parts: list[Fields], at: datetime | None) -> None:
    said: list[Part] = []
    calls: list[Fields] = []
    for part in parts:
        match text(part, "part_kind"):
            case "text" | "speech":
                said.append(text(part, "content", "transcript"))
            case "tool-call" | "builtin-tool-call":
                id, name = text(part, "tool_call_id"), text(part, "tool_name")
                calls.append(call(id or name, name, part.get("args")))
            case "builtin-tool-return":
                if said or calls:
                    transcript.add(Speaker.ASSISTANT, said, at=at, calls=calls)
                    said, calls = [], []
                _add_result(transcript, part, at)
            case "file":
                said.append(_medium(fields(part.get("content")), transcript))
            case kind:
                transcript.remark(Remark.REASONING if kind == "thinking" else Remark.OTHER_PART)
    if said or calls or not parts:
        transcript.add(Speaker.ASSISTANT, said, at=at, calls=calls)


def _add_result(transcript: Transcript, part: Fields, at: datetime | None) -> None:
    content, name = part.get("content"), text(part, "tool_name")
    is_binary = text(fields(content), "kind") == "binary"
    result = _medium(fields(content), transcript) if is_binary else as_text(content)
    answers = text(part, "tool_call_id", "tool_name")
    transcript.add(Speaker.TOOL, [result], at=at, name=name, answers=answers)


def _prompt(content: object, transcript: Transcript) -> Iterator[Part]:
    for item in content if isinstance(content, list) else [content]:
        kind = text(fields(item), "kind")
        if isinstance(item, str):
            yield item
        elif kind == "text-content":
            yield text(fields(item), "content")
        elif kind == "structured-content":
            yield {"type": "data", "content": fields(item).get("content")}
        elif kind not in ("", "cache-point"):
            yield _medium(fields(item), transcript)
        elif item and not kind:
            transcript.remark(Remark.OTHER_PART)


def _medium(item: Fields, transcript: Transcript) -> Part:
    kind, url = text(item, "kind"), text(item, "url")
    if kind == "image-url" and url.startswith(("https://", "http://")):
        return {"type": "image_url", "image_url": {"url": url}}
    is_image = text(item, "media_type").startswith("image")
    return transcript.mention("image" if is_image else "file", "" if "base64," in url else url)


_DIALECT = Dialect("pydantic-ai", _listed, _is_message, _add)
FORMAT = Format("pydantic_ai", _("Pydantic AI message log"), _pick, _DIALECT.read)
