"""Which calls of a guarded tool are the same operation.

Pydantic AI stores nothing until a run ends. After a crash the prompt is run again, and the model
makes its calls anew, with other ids and perhaps other words. So a call is known by its place: the
turn, the tool, and how many calls of that tool the turn has made.
"""

import hashlib
import json
from collections import Counter
from typing import Any

from pydantic_ai import RunContext
from pydantic_ai.messages import ModelResponse

from memoryadmin_client.pydantic_ai import _prompts

PLACES = "memoryadmin_calls"


class Turn:
    """Make it as a run begins, before anything trims the history."""

    def __init__(self, ctx: RunContext[Any]) -> None:
        answered = [m.timestamp.timestamp() for m in ctx.messages if isinstance(m, ModelResponse)]
        self._name = _digest(answered, _prompts.request_of(ctx))
        self._calls: Counter[str] = Counter()

    def operation_id(self, ctx: RunContext[Any], tool: str) -> str:
        return f"tool-{_digest(ctx.conversation_id, self._place(ctx, tool))}"

    def _place(self, ctx: RunContext[Any], tool: str) -> str:
        call = ctx.tool_call_id
        response = next((m for m in reversed(ctx.messages) if isinstance(m, ModelResponse)), None)
        if response is None or all(made.tool_call_id != call for made in response.tool_calls):
            return self._next(tool)  # Another tool makes this call.
        metadata = response.metadata or {}
        places: dict[str | None, str] = metadata.get(PLACES, {})
        if call in places:
            return places[call]
        if response.run_id != ctx.run_id:  # It waited for approval, and so it is stored.
            return _digest(response.timestamp.timestamp(), call)
        # Should this run pause, the next is another turn, and must find the same operation.
        place = self._next(tool)
        response.metadata = {**metadata, PLACES: {**places, call: place}}
        return place

    def _next(self, tool: str) -> str:
        self._calls[tool] += 1
        return _digest(self._name, tool, self._calls[tool])


def _digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]
