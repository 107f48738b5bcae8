"""Makes each call of the chosen tools a guarded operation."""

from collections.abc import Awaitable, Callable, Iterable, Mapping
from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

from pydantic_ai import ApprovalRequired, RunContext, Tool, ToolDefinition
from pydantic_ai.capabilities import AbstractCapability, CapabilityOrdering
from pydantic_ai.toolsets import AbstractToolset, ToolsetTool, WrapperToolset
from typing_extensions import Self, Unpack

from memoryadmin_client import _adapters, errors
from memoryadmin_client._client import Client
from memoryadmin_client._guard import protocol, tools
from memoryadmin_client._guard.options import GuardOptions
from memoryadmin_client._logging import logger
from memoryadmin_client.pydantic_ai._naming import Turn
from memoryadmin_client.pydantic_ai._tool_call import ToolCall, recorded

Named = str | Tool[Any] | Callable[..., Any]


class GuardCapability(AbstractCapability[Any]):
    """Runs each call of the chosen tools at most once, and stops the run while one is in doubt.

    The run's `conversation_id` names the thread, and its `user_id` the subject.

    Args:
        tools: The tools, or their names. In a mapping, each name has options of its own.
        client: By default, one for MEMORYADMIN_URL and MEMORYADMIN_API_KEY.
        on_unresolved: With "defer", the run ends in `DeferredToolRequests`, which must be among
            its output types, and not in `OperationUnresolved`. Approving asks the ledger again.
        options: As for `Client.guard`, for all of the tools. `refuse_similar` is on by default.
    """

    def __init__(
        self,
        tools: Iterable[Named] | Mapping[str, GuardOptions],
        *,
        client: Client | None = None,
        on_unresolved: Literal["raise", "defer"] = "raise",
        **options: Unpack[GuardOptions],
    ) -> None:
        if isinstance(tools, str | Tool) or callable(tools):
            raise TypeError("`tools` is a list of tools, or a mapping of their names to options.")
        if on_unresolved not in ("raise", "defer"):
            raise ValueError('`on_unresolved` is "raise" or "defer".')
        self._options = _adapters.options_by_tool(tools, options, _name)
        self.client = _adapters.blocking_client(client)
        self._on_unresolved = on_unresolved
        self._unchecked = set(self._options)  # shared by the runs, so that only the first warns
        self._turn: Turn | None = None

    @classmethod
    def get_serialization_name(cls) -> None:
        return None

    def get_ordering(self) -> CapabilityOrdering:
        """A retry between the guard and the tool would go unseen."""
        return CapabilityOrdering(position="innermost")

    async def for_run(self, ctx: RunContext[Any]) -> Self:
        own = copy(self)
        own._turn = Turn(ctx)
        return own

    def get_wrapper_toolset(self, toolset: AbstractToolset[Any]) -> AbstractToolset[Any]:
        return _Guarded(toolset, self)

    async def prepare_tools(
        self, ctx: RunContext[Any], tool_defs: list[ToolDefinition]
    ) -> list[ToolDefinition]:
        # Not an error: tools may be added as the run goes.
        for name in self._unchecked - {tool.name for tool in tool_defs}:
            logger.warning("GuardCapability is to guard %r, but no tool has that name.", name)
        self._unchecked.clear()
        return tool_defs

    async def _call(
        self,
        ctx: RunContext[Any],
        name: str,
        arguments: dict[str, Any],
        tool: Callable[[], Awaitable[Any]],
    ) -> Any:
        if not (options := self._options.get(name)):
            return await tool()
        assert self._turn
        if ctx.tool_call_approved:  # Its attempt may have ended in asking for this approval.
            options = replace(options, retry_failed=True)
        id = self._turn.operation_id(ctx, name)
        intent = protocol.intent(
            id, name, recorded(arguments), None, ctx.conversation_id, ctx.user_id, options
        )
        try:
            return await ToolCall(self.client, id, intent, options).run(tool)
        except errors.OperationUnresolved as error:
            if self._on_unresolved == "raise":
                raise
            raise ApprovalRequired(tools.question(error.operation, ctx.tool_call_id)) from error


@dataclass
class _Guarded(WrapperToolset[Any]):
    guard: GuardCapability

    async def call_tool(
        self, name: str, tool_args: dict[str, Any], ctx: RunContext[Any], tool: ToolsetTool[Any]
    ) -> Any:
        call = partial(self.wrapped.call_tool, name, tool_args, ctx, tool)
        return await self.guard._call(ctx, name, tool_args, call)


def _name(tool: Named) -> str:
    if isinstance(tool, str):
        return tool
    return tool.name if isinstance(tool, Tool) else tool.__name__
