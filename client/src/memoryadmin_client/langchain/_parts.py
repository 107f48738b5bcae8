"""What a LangChain message is made of, in whichever provider's form it came."""

from collections.abc import Iterator, Sequence
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, ChatMessage, HumanMessage, ToolMessage

Part = str | dict[str, Any]

_SPOKEN = (None, "text", "input_text", "output_text")
_CHAT_ROLES = {"user": "user", "human": "user", "assistant": "assistant", "ai": "assistant"}


def role_of(message: BaseMessage) -> str:
    """Whatever is not the user's, the model's or a tool's passes for a system message."""
    for kind, role in ((HumanMessage, "user"), (AIMessage, "assistant"), (ToolMessage, "tool")):
        if isinstance(message, kind):
            return role
    return _CHAT_ROLES.get(message.role, "system") if isinstance(message, ChatMessage) else "system"


def parts_of(message: BaseMessage) -> list[Part]:
    content = message.content
    if isinstance(content, str):
        return [{"type": "text", "text": content}] if content else []
    return list(content)


def is_spoken(part: Part) -> bool:
    return isinstance(part, str) or (
        part.get("type") in _SPOKEN and isinstance(part.get("text"), str)
    )


def text_of(message: BaseMessage) -> str:
    """Joined as the thread's transcript has it."""
    spoken = filter(is_spoken, parts_of(message))
    return "\n".join(part if isinstance(part, str) else part["text"] for part in spoken)


def unspoken(message: BaseMessage) -> list[dict[str, Any]]:
    return [part for part in parts_of(message) if isinstance(part, dict) and not is_spoken(part)]


def attachments(message: BaseMessage) -> list[dict[str, Any]]:
    return [] if role_of(message) == "assistant" else unspoken(message)


def calls_of(message: BaseMessage) -> list[dict[str, Any]]:
    """A call whose arguments could not be parsed goes to the provider too, and has a result."""
    if not isinstance(message, AIMessage):
        return []
    unparsed = [call for call in message.invalid_tool_calls if call.get("id")]
    return [dict(call) for call in (*message.tool_calls, *unparsed)] or [
        {"id": part.get("id"), "name": part.get("name"), "args": part.get("input")}
        for part in unspoken(message)
        if part.get("type") == "tool_use"
    ]


def with_results_apart(messages: Sequence[BaseMessage]) -> Iterator[BaseMessage]:
    """In Anthropic's own form, the results of tools are parts of the user's next message."""
    for message in messages:
        results = [part for part in attachments(message) if "tool_use_id" in part]
        if not (results and role_of(message) == "user"):
            yield message
            continue
        for part in results:
            status = "error" if part.get("is_error") else "success"
            content = part.get("content") or ""
            yield ToolMessage(content, tool_call_id=part["tool_use_id"], status=status)
        if rest := [part for part in parts_of(message) if part not in results]:
            yield message.model_copy(update={"content": rest})
