"""What a tool gave, as a receipt and back. Only messages and commands are ever rebuilt."""

from typing import Any

from langchain_core.messages import BaseMessage, ToolMessage, message_to_dict, messages_from_dict
from langchain_core.messages.tool import ToolCall
from langgraph.types import Command, Send

from memoryadmin_client._guard import receipts, tools
from memoryadmin_client._text import as_text

RESULT = "langchain_result"
MESSAGE, COMMAND, SEND = "$message", "$command", "$send"


def receipt_of(result: Any, call: ToolCall) -> Any:
    """Plain text stays plain, for the operator who reads it."""
    text = getattr(result, "content", None)
    if isinstance(text, str) and result == message(text, call):
        return text
    try:
        return {RESULT: _flattened(result)}
    except Exception:  # The effect has happened, and the guard has a stand-in for this.
        return result


def result_from(receipt: Any, call: ToolCall) -> Any:
    """A check or an operator may have given any JSON as the receipt."""
    if isinstance(receipt, dict) and set(receipt) == {RESULT}:
        return _rebuilt(receipt[RESULT])
    return message(tools.without_result(receipt) or as_text(receipt), call)


def message(text: str, call: ToolCall, status: str = "success") -> ToolMessage:
    return ToolMessage(text, tool_call_id=call["id"], name=call["name"], status=status)


def _flattened(value: Any) -> Any:
    if isinstance(value, ToolMessage) and value.artifact is not None:
        # The model never sees an artifact, so one that can't be kept need not cost it the content.
        value = value.model_copy(update={"artifact": receipts.of_result(value.artifact)})
    if isinstance(value, BaseMessage):
        return {MESSAGE: message_to_dict(value)}
    if isinstance(value, Command):
        fields = {"graph": value.graph, "update": value.update, "goto": value.goto}
        return {COMMAND: _flattened(fields)}
    if isinstance(value, Send):
        return {SEND: [value.node, _flattened(value.arg)]}
    if isinstance(value, dict):
        return {key: _flattened(item) for key, item in value.items()}
    return [_flattened(item) for item in value] if isinstance(value, list | tuple) else value


def _rebuilt(value: Any) -> Any:
    if not isinstance(value, dict):
        return [_rebuilt(item) for item in value] if isinstance(value, list) else value
    if set(value) == {MESSAGE}:
        return messages_from_dict([value[MESSAGE]])[0]
    if set(value) == {COMMAND}:
        fields = _rebuilt(value[COMMAND])
        graph = Command.PARENT if fields["graph"] == Command.PARENT else fields["graph"]
        return Command(graph=graph, update=fields["update"], goto=fields["goto"] or ())
    if set(value) == {SEND}:
        return Send(*_rebuilt(value[SEND]))
    return {key: _rebuilt(item) for key, item in value.items()}
