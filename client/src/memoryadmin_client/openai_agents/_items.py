"""The Responses API's items as chat messages, and back."""

from collections.abc import Sequence
from uuid import uuid4

from memoryadmin_client._history import chat
from memoryadmin_client._history.chat import Json, Part
from memoryadmin_client._text import as_text

ITEMS = "openai_items"
_WORDS = {"input_text": "text", "output_text": "text", "text": "text", "refusal": "refusal"}
_FUNCTION_ITEMS = ("function_call", "function_call_output")


def to_messages(items: Sequence[Json]) -> list[Json]:
    """What the model gave in a row is one message, so its reasoning is erased with its words."""
    groups: list[list[Json]] = []
    for item in items:
        if groups and _role(item) == _role(groups[-1][-1]) == "assistant":
            groups[-1].append(item)
        else:
            groups.append([item])
    return [to_message(group, str(uuid4())) for group in groups]


def to_message(group: list[Json], id: str) -> Json:
    return {"id": id, **_shown(group), ITEMS: group}


def to_items(messages: Sequence[Json]) -> list[Json]:
    items: list[Json] = []
    rebuilt_calls: set[str | None] = set()
    for message in messages:
        items += (own := items_in(message))
        if own is not message.get(ITEMS):
            rebuilt_calls.update(map(_call_id, own))
    rebuilt_calls.discard(None)
    # A call and its output must be of one kind, and what was rebuilt is a function's.
    return [
        _rebuilt(_shown([item]))[0]
        if _call_id(item) in rebuilt_calls and item["type"] not in _FUNCTION_ITEMS
        else item
        for item in items
    ]


def items_in(message: Json) -> list[Json]:
    items: list[Json] = message.get(ITEMS, [])
    if items and chat.agree(message, _shown(items)):
        return items
    if items and message["role"] not in ("assistant", "tool"):
        return [_reworded(items[0], chat.text_of(message))]
    return _rebuilt(message)


def _role(item: Json) -> str:
    if isinstance(role := item.get("role"), str):
        return role
    if _call_id(item) and item["type"].endswith("_output"):
        return "tool"
    return "system" if item.get("type") in ("mcp_approval_response", "compaction") else "assistant"


def _call_id(item: Json) -> str | None:
    id = item.get("call_id")
    return id if isinstance(id, str) and isinstance(item.get("type"), str) else None


def _shown(group: Sequence[Json]) -> Json:
    role = _role(first := group[0])
    if role == "tool":
        return chat.message(role, _parts(first.get("output")), answers=_call_id(first))
    parts: list[Part] = []
    calls = []
    for item in group:
        if "role" in item:
            parts += _parts(item.get("content"))
        elif id := _call_id(item):
            arguments = item.get("arguments") or {
                key: item[key] for key in ("input", "action", "actions", "operation") if key in item
            }
            calls.append(chat.call(id, item.get("name") or item["type"], arguments))
        else:
            parts.append(chat.outline(item.get("type")))
    return chat.message(role, parts, calls)


def _parts(content: object) -> list[Part]:
    return [_part(part) for part in (content if isinstance(content, list) else [content or ""])]


def _part(part: object) -> Part:
    if not isinstance(part, dict) or not isinstance(kind := part.get("type"), str):
        return as_text(part)
    return as_text(part.get(_WORDS[kind], "")) if kind in _WORDS else chat.outline(kind)


def _reworded(item: Json, text: str) -> Json:
    """Its images and files stay."""
    if "role" not in item:
        return {"role": _role(item), "content": text}
    if not isinstance(content := item.get("content"), list):
        return {**item, "content": text}
    others = [part for part in content if not isinstance(_part(part), str)]
    return {**item, "content": [{"type": "input_text", "text": text}, *others]}


def _rebuilt(message: Json) -> list[Json]:
    """With no reasoning, and none of the provider's ids, by which it could find the old words."""
    text = chat.text_of(message)
    if id := message.get("tool_call_id"):
        return [{"type": "function_call_output", "call_id": id, "output": text}]
    calls = [
        {"type": "function_call", "call_id": id, **function}
        for id, function in chat.calls_of(message).items()
    ]
    return [{"role": message["role"], "content": text}, *calls] if text or not calls else calls
