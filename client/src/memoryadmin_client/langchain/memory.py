"""Gives each call of an agent's model a context from memoryadmin."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any, Literal

from langchain.agents.middleware import AgentMiddleware, ModelRequest
from langchain_core.messages import SystemMessage
from langchain_core.runnables import RunnableConfig, ensure_config
from typing_extensions import Unpack

from memoryadmin_client import _adapters, errors
from memoryadmin_client._client import Client
from memoryadmin_client._logging import logger
from memoryadmin_client.inputs import ContextOptions
from memoryadmin_client.langchain import _incoming, _outgoing, _reserve
from memoryadmin_client.langgraph._config import named_in
from memoryadmin_client.langgraph.saver import MemoryAdminSaver
from memoryadmin_client.models import Context

BUDGET_TOKENS = 8_000
_EXTRAS_SHARE = 4  # A quarter of the room at most, since their messages may be left out.
_SEARCHED_TOKENS = 25_000  # From a conversation that it lacks, the server recalls what it is sent.


class MemoryMiddleware(AgentMiddleware):  # type: ignore[misc, unused-ignore]
    """Adds what is remembered to each model call, and fits the conversation to a budget.

    The agent's state is left as it is. Put this after middleware that changes the prompt or the
    tools, so that it counts what they add.

    Args:
        client: For async runs too. By default, one for MEMORYADMIN_URL and MEMORYADMIN_API_KEY.
        subject_key: The entry of `configurable`, or field of the context, that names the subject.
        task_key: The same for the task, if there is one.
        on_unavailable: With "continue", a server that is down is logged as a warning, and the
            model gets the whole conversation with no memory.
        on_context: Is given each `Context` before the model is. Its `id` is what feedback needs.
        options: As for `contexts.create`. `single_system_message` is on by default.
    """

    def __init__(
        self,
        *,
        client: Client | None = None,
        subject_key: str = "user_id",
        task_key: str = "task_id",
        on_unavailable: Literal["raise", "continue"] = "raise",
        on_context: Callable[[Context], object] | None = None,
        **options: Unpack[ContextOptions],
    ) -> None:
        super().__init__()
        known = ContextOptions.__annotations__
        _adapters.check_memory_arguments(options, known, on_unavailable, on_context)
        self.client = _adapters.blocking_client(client)
        self._subject_key, self._task_key = subject_key, task_key
        self._on_unavailable, self._on_context = on_unavailable, on_context
        self._options: ContextOptions = {"single_system_message": True, **options}

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], Any]
    ) -> Any:
        return handler(self._with_context(request))

    async def awrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], Awaitable[Any]]
    ) -> Any:
        # An async connection belongs to one event loop, and an agent often outlives its loop.
        return await handler(await asyncio.to_thread(self._with_context, request))

    def _with_context(self, request: ModelRequest[Any]) -> ModelRequest[Any]:
        budget = self._options.get("budget_tokens") or BUDGET_TOKENS
        reach = budget if _is_stored(ensure_config()) else max(budget, _SEARCHED_TOKENS)
        conversation = _outgoing.read(request.system_message, request.messages, reach)
        try:
            context = self._ask(request, conversation, budget)
        except _adapters.UNAVAILABLE as error:
            if self._on_unavailable == "raise":
                raise
            logger.warning("The model is called with no memory. %s", error)
            return request
        if self._on_context:
            self._on_context(context)
        messages: list[Any] = _incoming.system_messages(conversation, context)
        prompt = messages.pop(0) if messages and isinstance(messages[0], SystemMessage) else None
        messages += _incoming.spoken_messages(conversation, context)
        return request.override(system_message=prompt, messages=messages)

    def _ask(
        self, request: ModelRequest[Any], conversation: _outgoing.Conversation, budget: int
    ) -> Context:
        config, options = ensure_config(), self._options.copy()
        subject = named_in(config, self._subject_key)
        own, tokenizer = options.get("reserve_tokens") or 0, options.get("tokenizer")
        schemas = _reserve.for_schemas(request, tokenizer)
        most = max(budget - own - schemas, 0) // _EXTRAS_SHARE
        added = schemas + min(_reserve.for_extras(conversation, tokenizer), most)
        options["reserve_tokens"] = own + added
        try:
            return self.client.contexts.create(
                subject_id=subject,
                thread_id=_thread(config, subject),
                task_id=self._task(config, subject),
                instructions=conversation.instructions or None,
                messages=conversation.messages,
                **options,
            )
        except errors.BudgetTooSmallError as error:
            error.detail += (
                f" MemoryMiddleware has budget_tokens={budget}, and added {added} to the reserve "
                "for tool schemas and the like."
            )
            raise

    def _task(self, config: RunnableConfig, subject: str | None) -> str | None:
        """The guard takes any name for a task, while a context needs one that is stored."""
        name = named_in(config, self._task_key)
        if name is None or not (found := self.client.tasks.list(task_id=name).page().results):
            return None
        if subject is None and found[0].subject_id is not None:
            # The server would take the task's subject for the run's.
            logger.warning(
                "The run's task is left out: it has a subject, and the run has no %s.",
                self._subject_key,
            )
            return None
        return name


def _thread(config: RunnableConfig, subject: str | None) -> str | None:
    """With no subject the server takes the thread's, and another saver's "1" is not its "1"."""
    name = (config.get("configurable") or {}).get("thread_id")
    return str(name) if name not in (None, "") and (subject or _is_stored(config)) else None


def _is_stored(config: RunnableConfig) -> bool:
    saver = (config.get("configurable") or {}).get("__pregel_checkpointer")
    return isinstance(saver, MemoryAdminSaver)
