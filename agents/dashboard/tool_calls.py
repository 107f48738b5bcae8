"""A tool's call and its answer, as every page that shows messages reads them."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from agents.checkpoints.redaction import ERASED_TOOL
from agents.core.text import storable_json


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    arguments: Any
    unanswered: bool = False

    @property
    def is_erased(self) -> bool:
        return self.name == ERASED_TOOL


def read_call(call: dict[str, Any]) -> ToolCall:
    """Reads OpenAI's shape, LangChain's and Anthropic's."""
    function = call["function"] if isinstance(call.get("function"), dict) else call
    arguments = next((function[n] for n in ("arguments", "args", "input") if n in function), call)
    if isinstance(arguments, str) and (parsed := structure(arguments)) is not None:
        arguments = parsed
    return ToolCall(str(call.get("id", "")), str(function.get("name", "")), arguments)


def structure(text: str | None) -> dict[str, Any] | list[Any] | None:
    """The JSON object or list that the text is, if it is one."""
    with suppress(ValueError):
        parsed = storable_json(text or "")
        return parsed if isinstance(parsed, dict | list) else None
    return None
