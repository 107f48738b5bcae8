"""A context as LangChain's messages. What the server left alone stays the object that it was."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, SystemMessage, ToolMessage

from memoryadmin_client.langchain import _parts
from memoryadmin_client.langchain._outgoing import Conversation, Sent
from memoryadmin_client.models import Context

# The server says this in place of attachments that it was not sent, and counts them.
_UNSEEN = "[An attachment is not shown.]"


def system_messages(conversation: Conversation, context: Context) -> list[BaseMessage]:
    texts = [message["content"] for message in context.messages if message["role"] == "system"]
    if conversation.instructions:
        texts[0] = texts[0].removeprefix(conversation.instructions).removeprefix("\n\n")
    messages = [*conversation.prompts, *(SystemMessage(text) for text in texts if text)]
    return [_joined(messages)] if context.single_system_message and messages[1:] else messages


def spoken_messages(conversation: Conversation, context: Context) -> list[BaseMessage]:
    messages: list[BaseMessage] = []
    # The server renames calls that share an id. Providers tie signatures to the ids they gave.
    calls: dict[str, dict[str, Any]] = {}
    for chat, origin in zip(context.messages, context.origins, strict=True):
        if chat["role"] == "system":
            continue
        if origin.message_id is None:
            call = calls[chat["tool_call_id"]]
            id = call["id"] or chat["tool_call_id"]
            messages.append(ToolMessage(chat["content"], tool_call_id=id, name=call["name"]))
            continue
        sent = conversation.sent[origin.message_id]
        if sent.original is not None:
            ids = (call["id"] for call in chat.get("tool_calls", ()))
            calls.update(zip(ids, _parts.calls_of(sent.original), strict=True))
            messages += [*sent.asides, _as_told(sent.original, sent, chat)]
    return [*messages, *conversation.last_asides]


def _as_told(original: BaseMessage, sent: Sent, chat: dict[str, Any]) -> BaseMessage:
    text, attachments = chat["content"] or "", _parts.attachments(original)
    shown = attachments if _UNSEEN in text else []
    if shown:
        before, _, after = text.rpartition(_UNSEEN)
        text = before.removesuffix("\n\n") + after
    is_cut = sent.is_cut or _arguments(chat) != _arguments(sent.fields)
    if shown == attachments and not is_cut:
        if text.strip() == sent.text.strip():
            return original
        if text.startswith(f"{sent.text}\n\n"):
            return _noted(original, text.removeprefix(f"{sent.text}\n\n"))
    if sent.role == "assistant":
        # Its reasoning and the provider's fields may repeat what was taken out of the text.
        pairs = zip(chat.get("tool_calls", ()), _parts.calls_of(original), strict=True)
        calls = [_call(told, own["id"]) for told, own in pairs]
        return AIMessage(text, id=original.id, name=original.name, tool_calls=calls)
    content = [{"type": "text", "text": text}, *shown] if shown else text
    return original.model_copy(update={"content": content})


def _arguments(message: Mapping[str, Any]) -> list[str]:
    return [call["function"]["arguments"] for call in message.get("tool_calls") or ()]


def _noted(message: BaseMessage, note: str) -> BaseMessage:
    """The note follows the words, since a provider may want tool calls to come last."""
    if isinstance(message.content, str):
        return message.model_copy(update={"content": f"{message.content}\n\n{note}"})
    parts = _parts.parts_of(message)
    end = max((n for n, part in enumerate(parts, 1) if _parts.is_spoken(part)), default=len(parts))
    parts.insert(end, {"type": "text", "text": f"\n\n{note}"})
    return message.model_copy(update={"content": parts})


def _call(told: dict[str, Any], id: str | None) -> dict[str, Any]:
    function = told["function"]
    arguments = json.loads(function["arguments"])
    return {"id": id or told["id"], "name": function["name"], "args": arguments}


def _joined(messages: Sequence[BaseMessage]) -> BaseMessage:
    """Parts stay as they are, so that a `cache_control` still marks the end of what is stable."""
    first, *rest = messages
    if all(isinstance(message.content, str) for message in messages):
        return first.model_copy(update={"content": "\n\n".join(map(_parts.text_of, messages))})
    parts = _parts.parts_of(first)
    for message in rest:
        is_text = isinstance(message.content, str)
        apart = [{"type": "text", "text": f"\n\n{message.content}"}]
        parts += apart if is_text and message.content else _parts.parts_of(message)
    return first.model_copy(update={"content": parts})
