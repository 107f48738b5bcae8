"""Gives each run of an agent what memoryadmin recalls for it."""

import asyncio
from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass, replace
from typing import Any, Literal

from pydantic_ai import FunctionToolset, RunContext, ToolFailed
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.messages import (
    CapabilitySource,
    DataCapabilityPart,
    ModelMessage,
    ModelRequest,
    UserPromptPart,
)
from pydantic_ai.models import ModelRequestContext
from typing_extensions import Self, TypedDict, Unpack

from memoryadmin_client import _adapters, errors
from memoryadmin_client._client import Client
from memoryadmin_client._logging import logger
from memoryadmin_client._text import storable
from memoryadmin_client.models import Context, Hit
from memoryadmin_client.models._contexts import Tokenizer
from memoryadmin_client.pydantic_ai import _prompts

QUERY_CHARS = 2_000


class RecallOptions(TypedDict, total=False):
    """As for `contexts.create`."""

    scope: str | None
    budget_tokens: int | None
    limit: int | None
    rerank: bool | None
    tokenizer: Tokenizer | None


@dataclass(kw_only=True)
class RecalledPart(DataCapabilityPart[str], namespace="memoryadmin", tag="memory"):
    """Reaches the model as data, and never in the application's voice."""


class MemoryCapability(AbstractCapability[Any]):
    """Adds the profile and what is recalled to each request. The history never gets them.

    The run's `user_id` names the subject. With none, only shared records are recalled.

    Args:
        client: By default, one for MEMORYADMIN_URL and MEMORYADMIN_API_KEY.
        tools: Also give the model `search_memory` and, in a run with a `user_id`, `remember`.
        on_unavailable: With "continue", a server that is down is logged as a warning, and the
            model is called with no memory.
        on_context: Is given each `Context` before the model is. Its `id` is what feedback needs.
    """

    def __init__(
        self,
        *,
        client: Client | None = None,
        tools: bool = False,
        on_unavailable: Literal["raise", "continue"] = "raise",
        on_context: Callable[[Context], object] | None = None,
        **options: Unpack[RecallOptions],
    ) -> None:
        known = RecallOptions.__annotations__
        _adapters.check_memory_arguments(options, known, on_unavailable, on_context)
        self.client = _adapters.blocking_client(client)
        self._on_unavailable, self._on_context, self._options = on_unavailable, on_context, options
        self._tools = tools
        self._request = ""
        self._recalled: str | None = None  # once a run, so that its requests share a prefix

    @classmethod
    def get_serialization_name(cls) -> None:
        return None

    async def for_run(self, ctx: RunContext[Any]) -> Self:
        own = copy(self)
        own._request, own._recalled = _prompts.request_of(ctx), None
        return own

    def get_toolset(self) -> Any:
        if not self._tools:
            return None
        toolset = FunctionToolset([self.search_memory, self.remember], id="memoryadmin")
        # What has no subject would be shared with everybody.
        return toolset.filtered(lambda ctx, tool: tool.name != "remember" or bool(ctx.user_id))

    async def before_model_request(
        self, ctx: RunContext[Any], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        if self._recalled is None:
            self._recalled = await asyncio.to_thread(self._recall, ctx)
        if not self._recalled:
            return request_context
        source = CapabilitySource("memoryadmin", authority="none")
        part = RecalledPart(content=self._recalled, source=source)
        messages = _with(request_context.messages, part, self._request)
        return replace(request_context, messages=messages)

    def search_memory(self, ctx: RunContext[Any], query: str) -> list[dict[str, Any]]:
        """Search what is remembered about the user, and their past conversations.

        Args:
            query: A few words, or a question.
        """
        chosen: dict[str, Any] = {k: self._options.get(k) for k in ("scope", "limit", "rerank")}
        chosen["limit"] = chosen["limit"] or None  # 0 turns off only the recall that is unasked.
        try:
            hits = self.client.search(storable(query), subject_id=ctx.user_id, **chosen)
        except errors.InvalidError as error:
            raise ToolFailed(error.detail) from error
        return [_found(hit) for hit in hits]

    def remember(self, ctx: RunContext[Any], statement: str) -> str:
        """Remember a lasting fact about the user, for later conversations.

        Args:
            statement: One fact, in a sentence that is clear without this conversation.
        """
        scope = self._options.get("scope") or ""
        try:
            written = self.client.memories.create(
                storable(statement), subject_id=ctx.user_id, scope=scope
            )
        except (errors.InvalidError, errors.ConflictError, errors.ErasedError) as error:
            raise ToolFailed(f"Not remembered. {error.detail}") from error
        if written.outcome in ("disputed", "overruled"):
            return "Not remembered. It goes against what is known, which stays as it is."
        return "Remembered."

    def _recall(self, ctx: RunContext[Any]) -> str:
        try:
            context = self.client.contexts.create(
                subject_id=ctx.user_id,
                # With no subject the server takes the thread's, and this "1" may not be its "1".
                thread_id=ctx.conversation_id if ctx.user_id else None,
                messages=[{"role": "user", "content": _query(self._request)}],
                **self._options,
            )
        except _adapters.UNAVAILABLE as error:
            if self._on_unavailable == "raise":
                raise
            logger.warning("The model is called with no memory. %s", error)
            return ""
        if self._on_context:
            self._on_context(context)
        return "\n\n".join(m["content"] for m in context.messages if m["role"] == "system")


def _found(hit: Hit) -> dict[str, Any]:
    marks = {
        # An old message must not bring its fact back.
        "outdated": [
            p.model_dump(mode="json", include={"reason", "current"}) for p in hit.outdated
        ],
        "disputed": hit.memory is not None and hit.memory.status == "disputed",
        "weak_match": not hit.relevant,
    }
    found = {"text": hit.excerpt, "source": hit.role or "fact", "date": str(hit.said_at.date())}
    return found | {name: mark for name, mark in marks.items() if mark}


def _query(request: str) -> str:
    """A long prompt is mostly a pasted text, with the question before it or after it."""
    if len(request := storable(request).strip()) > QUERY_CHARS:
        half = QUERY_CHARS // 2
        return f"{request[: half - 1]}\n{request[-half:]}"
    return request or _adapters.NO_WORDS


def _with(
    messages: Sequence[ModelMessage], recalled: RecalledPart, request: str
) -> list[ModelMessage]:
    """Before the prompt, or last if that was trimmed. The history shares the objects given."""
    requests = [(at, m) for at, m in enumerate(messages) if isinstance(m, ModelRequest)]
    places = [
        (at, message, n)
        for at, message in requests
        for n, part in enumerate(message.parts)
        if isinstance(part, UserPromptPart) and _prompts.text_of(part.content) == request
    ]
    at, message, n = places[-1] if places else (*requests[-1], len(requests[-1][1].parts))
    changed = replace(message, parts=[*message.parts[:n], recalled, *message.parts[n:]])
    return [*messages[:at], changed, *messages[at + 1 :]]
