"""Recognises chat messages in a state: LangChain's objects, dictionaries and (role, text) pairs."""

import json
from contextlib import suppress
from typing import Any

from agents.checkpoints.packing import Node, Tagged, object_parts
from agents.checkpoints.plain import as_json, as_storable
from agents.core import limits
from agents.core.text import storable
from agents.threads.models import Speaker
from agents.threads.writing import NewMessage, spoken_text

_ROLES: dict[str, str] = {
    **{role: role for role in Speaker.values},
    "human": Speaker.USER,
    "ai": Speaker.ASSISTANT,
    "AIMessageChunk": Speaker.ASSISTANT,
    "function": Speaker.TOOL,
}
_ID_CHARS = limits.NAME_CHARS - 16  # leaves room for the suffix of a rewording


def fields_of(node: Node) -> dict[str, Node] | None:
    """The fields of a message, or None for anything else. They may be refs."""
    match parts[1] if (parts := object_parts(node)) else node:
        case [str(role), content] if role in _ROLES and not parts:
            return {"role": role, "content": content}
        case {"content": _} | {"tool_calls": _} as fields if _role_of(fields):
            return dict(fields)
    return None


def items_of(update: Node) -> list[Node]:
    """An update to a list of messages is one message or several."""
    return update if isinstance(update, list) and not fields_of(update) else [update]


def with_fields(node: Node, fields: dict[str, Node]) -> Node:
    """A message of the same form as `node`."""
    if isinstance(node, Tagged):
        return Tagged(node.code, [*node.content[:2], fields, *node.content[3:]])
    return [node[0], fields["content"]] if isinstance(node, list) else fields


def read(node: Node) -> NewMessage | None:
    """An expanded message as the transcript keeps it. Its id is "" if it has none."""
    fields = fields_of(node)
    if fields is None:
        return None
    role = _role_of(fields)
    match fields.get("additional_kwargs"):
        case {"lc_source": "summarization"}:  # A model wrote it, in the user's role.
            role = Speaker.SYSTEM
    calls = as_storable(as_json(fields.get("tool_calls")))
    calls = [call for call in calls if isinstance(call, dict)] if isinstance(calls, list) else []
    return NewMessage(
        id=_name(fields.get("id"), _ID_CHARS),
        role=role,
        content=_content(fields.get("content")),
        name=_name(fields.get("name")),
        tool_calls=calls,
        tool_call_id=_name(fields.get("tool_call_id")),
    )


def call_id(node: Node) -> str | None:
    """The id of a tool call in LangChain's, OpenAI's or Anthropic's form."""
    match node:
        case {"id": str(id), "args": _} | {"id": str(id), "function": dict()}:
            return id
        case {"id": str(id), "input": _, "name": _}:
            return id
        case {"call_id": str(id), "arguments": _}:
            return id
    return None


def answered_id(part: Node) -> str | None:
    """The id of the call that a part of a message answers, in Anthropic's form."""
    match part:
        case {"type": "tool_result", "tool_use_id": str(id)}:
            return id
    return None


def arguments_of(call: dict[str, Node]) -> Node:
    """Those of an expanded tool call, as values even if it has them as JSON text."""
    if isinstance(call.get("function"), dict):
        return arguments_of(call["function"])
    arguments = call.get("args", call.get("input", call.get("arguments")))
    if isinstance(arguments, str):
        with suppress(ValueError, RecursionError):
            return json.loads(arguments)
    return arguments


def with_arguments(call: dict[str, Node], arguments: Node, name: str = "") -> dict[str, Node]:
    """An expanded tool call in the same form, with other arguments and perhaps another name."""
    if isinstance(call.get("function"), dict):
        return {**call, "function": with_arguments(call["function"], arguments, name)}
    changed = {"name": name} if name else {}
    for key in call.keys() & {"args", "input", "arguments", "partial_json"}:
        as_text = isinstance(call[key], str)
        changed[key] = json.dumps(arguments, ensure_ascii=False) if as_text else arguments
    return call | changed


def _role_of(fields: dict[str, Node]) -> str:
    role = fields.get("role", fields.get("type"))
    return _ROLES.get(role, "") if isinstance(role, str) else ""


def _name(value: Node, chars: int = limits.NAME_CHARS) -> str:
    return storable(value[:chars]) if isinstance(value, str) else ""


def _content(content: Node) -> str | list[Any] | None:
    """The words. Of images, files and reasoning only the type: the checkpoint has the rest."""
    if not isinstance(content, list):
        return _name(content, limits.MESSAGE_BYTES) if isinstance(content, str) else None
    texts = [spoken_text(part) if isinstance(part, str | dict) else None for part in content]
    if all(isinstance(text, str) for text in texts):
        return _name("\n".join(map(str, texts)), limits.MESSAGE_BYTES)
    return [
        _name(text, limits.MESSAGE_BYTES) if isinstance(text, str) else _outline(part)
        for part, text in zip(content, texts, strict=True)
    ]


def _outline(part: Node) -> dict[str, str]:
    """The call's id is all that tells two messages of tool traffic apart, if they have no ids."""
    outline = {"type": _name(part.get("type") if isinstance(part, dict) else None) or "other"}
    id = call_id(part) or answered_id(part)
    return outline | {"id": _name(id)} if id else outline
