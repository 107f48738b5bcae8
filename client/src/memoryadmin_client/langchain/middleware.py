"""Makes each call of the chosen tools a guarded operation."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Mapping
from typing import Any

from langchain.agents.middleware import AgentMiddleware
from langchain_core.tools import BaseTool
from langgraph.prebuilt.tool_node import ToolCallRequest
from typing_extensions import Unpack

from memoryadmin_client import _adapters
from memoryadmin_client._client import Client
from memoryadmin_client._guard.blocks import AsyncGuard, Effect, Guard, shielded
from memoryadmin_client._guard.options import GuardOptions
from memoryadmin_client._logging import logger
from memoryadmin_client.langchain._saved import Checkpoints
from memoryadmin_client.langchain._tool_call import ToolCall

Tool = str | BaseTool | Callable[..., Any]


class GuardMiddleware(AgentMiddleware):  # type: ignore[misc, unused-ignore]
    """Runs each call of the chosen tools at most once, and pauses the run while one is in doubt.

    Put it last in `middleware`, so that nothing between it and the tool can repeat a call.

    Args:
        tools: The tools, or their names. In a mapping, each name has options of its own.
        client: For async runs too. By default, one for MEMORYADMIN_URL and MEMORYADMIN_API_KEY.
        subject_key: The entry of `configurable` that says whom a thread is about.
        task_key: The entry of `configurable` that names the task, if there is one.
        options: As for `Client.guard`, for all of the tools. `refuse_similar` is on by default.
    """

    def __init__(
        self,
        tools: Iterable[Tool] | Mapping[str, GuardOptions],
        *,
        client: Client | None = None,
        subject_key: str = "user_id",
        task_key: str = "task_id",
        **options: Unpack[GuardOptions],
    ) -> None:
        super().__init__()
        if isinstance(tools, str | BaseTool):
            raise TypeError("`tools` is a list of tools, or a mapping of their names to options.")
        self._options = _adapters.options_by_tool(tools, options, _name)
        self.client = _adapters.blocking_client(client)
        self._keys = (subject_key, task_key)
        self._has_compared_names = False

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Any]
    ) -> Any:
        if not (call := self._guarded(request)):
            return handler(request)
        if refusal := call.refusal():
            return refusal
        Checkpoints(request.runtime.config).wait()
        try:
            with Guard(self.client._transport, call.intent, call.options) as op, call.during(op):
                if op.execute:
                    call.take(op, handler(request))
        except Exception as error:
            return call.answer_after(error)
        return call.answer(op)

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[Any]]
    ) -> Any:
        if not (call := self._guarded(request)):
            return await handler(request)
        if refusal := call.refusal():
            return refusal
        await Checkpoints(request.runtime.config).await_()

        async def guarded() -> Effect:
            async with AsyncGuard(self.client._transport, call.intent, call.options) as op:
                with call.during(op):
                    if op.execute:
                        call.take(op, await handler(request))
            return op

        try:
            # Cancelling can't stop a tool that runs in a thread, so it must not stop its guard.
            op = await shielded(guarded(), once=lambda: call.has_run)
        except Exception as error:
            return await asyncio.to_thread(call.answer_after, error)
        return call.answer(op)

    def _guarded(self, request: ToolCallRequest) -> ToolCall | None:
        if not self._has_compared_names:
            self._has_compared_names = True
            # Not an error: other middleware may add tools as the run goes.
            for name in self._options.keys() - {tool.name for tool in request.runtime.tools}:
                logger.warning("GuardMiddleware is to guard %r, but no tool has that name.", name)
        options = self._options.get(request.tool_call["name"])
        return ToolCall(self.client, request, options, *self._keys) if options else None


def _name(tool: Tool) -> str:
    if isinstance(tool, str):
        return tool
    return tool.name if isinstance(tool, BaseTool) else tool.__name__
