"""Estimates the tokens that the model is given and the server never sees."""

import json
from collections.abc import Iterator
from typing import Any

from langchain.agents.middleware import ModelRequest
from langchain.agents.structured_output import AutoStrategy, ProviderStrategy, ToolStrategy
from langchain_core.utils.function_calling import convert_to_openai_tool

from memoryadmin_client.langchain import _parts
from memoryadmin_client.langchain._outgoing import Conversation

_BYTES_PER_TOKEN = 3  # Schemas in English take about four, and Chinese takes three.
_COUNTED = ("tool_use", "tool_call", "function_call", "invalid_tool_call")
_REASONING = ("thinking", "redacted_thinking", "reasoning", "reasoning_content")


def for_schemas(request: ModelRequest[Any], tokenizer: str | None) -> int:
    """Those of the tools and of structured output."""
    tools = [t if isinstance(t, dict) else convert_to_openai_tool(t) for t in request.tools]
    return sum(_tokens(schema, tokenizer) for schema in (*tools, *_formats(request)))


def for_extras(conversation: Conversation, tokenizer: str | None) -> int:
    """Later system messages, and what the model's messages hold besides words and calls."""
    extras: list[object] = [aside.content for aside in conversation.last_asides]
    skipped: tuple[str, ...] = _COUNTED
    for sent in reversed(conversation.sent.values()):
        extras += [aside.content for aside in sent.asides]
        if sent.role == "user":
            skipped = _COUNTED + _REASONING  # Providers mostly discard that of earlier turns.
        elif sent.role == "assistant" and sent.original:
            extras += [p for p in _parts.unspoken(sent.original) if p.get("type") not in skipped]
    return sum(_tokens(extra, tokenizer) for extra in extras)


def _formats(request: ModelRequest[Any]) -> Iterator[object]:
    wanted = request.response_format
    if wanted is None:
        return
    if isinstance(wanted, ProviderStrategy):
        specs = [wanted.schema_spec]
    elif isinstance(wanted, ToolStrategy):
        specs = wanted.schema_specs
    else:
        specs = ToolStrategy(
            wanted.schema if isinstance(wanted, AutoStrategy) else wanted
        ).schema_specs
    for spec in specs:
        yield {"name": spec.name, "description": spec.description, "parameters": spec.json_schema}


def _tokens(value: object, tokenizer: str | None) -> int:
    written = json.dumps(value, ensure_ascii=False, default=str, skipkeys=True)
    size = len(written.encode(errors="replace"))
    return size if tokenizer == "bytes" else size // _BYTES_PER_TOKEN + 1
