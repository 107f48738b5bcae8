"""The one way to call the LLM. Each call is charged, even one that fails."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any
from uuid import UUID

from agents.consolidation.model import budget
from agents.inference import chat
from agents.inference.chat import ChatFailed, Reply, Turn, Usage
from agents.inference.errors import Trouble
from agents.inference.llm_settings import LLMSettings


@dataclass(frozen=True)
class Request:
    turns: Sequence[Turn]
    most_tokens: int
    temperature: float | None = None
    schema: Mapping[str, Any] | None = None


def at_most(*requests: Request) -> Usage:
    """No model makes more than a token of each byte."""
    read = sum(chat.estimate(request.turns, "bytes") for request in requests)
    return Usage(read, sum(request.most_tokens for request in requests))


def call(llm: LLMSettings, request: Request, used: list[Usage], time: timedelta) -> Reply:
    """Adds one charge to `used`, which `budget.reserved` gave. Raises `ChatFailed`."""
    try:
        reply = chat.shared(llm).complete(
            request.turns,
            most_tokens=request.most_tokens,
            time=time,
            temperature=request.temperature,
            schema=request.schema,
        )
    except ChatFailed as failure:
        # A provider may finish, and charge for, a reply that we stopped waiting for.
        written = request.most_tokens if failure.reason == Trouble.TIMEOUT else 0
        used.append(Usage(chat.estimate(request.turns), written))
        raise
    used.append(reply.usage)
    return reply


def call_within_cap(workspace_id: UUID, llm: LLMSettings, request: Request) -> Reply:
    """Raises `CapReached` before the call, or `ChatFailed`. Never call it inside a transaction."""
    with budget.reserved(workspace_id, llm, at_most(request)) as used:
        return call(llm, request, used, llm.time)
