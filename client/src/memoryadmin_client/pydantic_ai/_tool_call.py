"""One call of a guarded tool: its operation, and what the model is told about it."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

from pydantic import TypeAdapter
from pydantic_ai import ApprovalRequired, CallDeferred, ModelRetry, ToolFailed, ToolReturn
from pydantic_core import to_jsonable_python

from memoryadmin_client import errors
from memoryadmin_client._calls import Call
from memoryadmin_client._client import Client
from memoryadmin_client._guard import protocol, receipts, tools
from memoryadmin_client._guard.blocks import AsyncGuard, Effect, shielded
from memoryadmin_client._guard.options import Options
from memoryadmin_client._text import as_text
from memoryadmin_client.models import Start

RETURN, DEFERRAL = "pydantic_ai_return", "pydantic_ai_deferral"


class _NeedsApproval(errors.NoEffect):
    """Pydantic AI runs such a tool again from its start, so it asks before it acts."""


class ToolCall:
    def __init__(
        self, client: Client, operation_id: str, intent: Call[Start], options: Options
    ) -> None:
        self._client, self._operation_id = client, operation_id
        self._intent, self._options = intent, options
        self._has_run = False
        self._results: list[Any] = []  # one, once the tool has given it

    async def run(self, tool: Callable[[], Awaitable[Any]]) -> Any:
        """Raises `OperationUnresolved` if the run has to stop."""
        try:
            # Cancelling can't stop a tool that runs in a thread, so it must not stop its guard.
            op = await shielded(self._guarded(tool), once=lambda: self._has_run)
        except errors.ReceiptNotRecorded:
            if not self._results:  # A guard within the tool has lost its own.
                raise
        except _NeedsApproval as error:
            raise error.__cause__ or error from None
        except Exception as error:
            if told := await self._told_of(error):
                raise ToolFailed(told) from error
            raise
        result = self._results[0] if self._results else _result_from(op.receipt)
        if isinstance(result, CallDeferred):
            raise result
        return result

    async def _guarded(self, tool: Callable[[], Awaitable[Any]]) -> Effect:
        async with AsyncGuard(self._client._transport, self._intent, self._options) as op:
            if op.execute:
                self._has_run = True
                with tools.keyed(op.idempotency_key):
                    self._results.append(await _outcome_of(tool))
                op.succeeded(_receipt_of(self._results[0]))
        return op

    async def _told_of(self, error: Exception) -> str | None:
        if self._has_run:
            is_told = isinstance(error, ModelRetry | ToolFailed)
            is_definite = self._options.is_definite(error) and not is_told
            return tools.failure(receipts.of_error(error)) if is_definite else None
        if isinstance(error, errors.OperationFailed):
            return tools.failure(error.operation.receipt)
        if isinstance(error, errors.MismatchError):
            return await asyncio.to_thread(self._arguments_differ)
        return tools.refusal(error) if isinstance(error, errors.APIError) else None

    def _arguments_differ(self) -> str:
        """A run that was never saved made this call, or someone has edited it."""
        [first] = self._client.operations.list(operation_id=self._operation_id)
        if first.outcome not in ("succeeded", "failed"):
            raise protocol.error_for(first)
        result = f" It gave: {as_text(first.receipt)}" if first.receipt is not None else ""
        return f"{tools.arguments_differ(first)}{result} Call again only if another is needed."


async def _outcome_of(tool: Callable[[], Awaitable[Any]]) -> Any:
    try:
        return await tool()
    except CallDeferred as deferral:  # It has handed its work over, and that is its effect.
        return deferral
    except ApprovalRequired as request:
        raise _NeedsApproval("The tool asked for approval first.") from request
    except ModelRetry as retry:
        # This is how a tool's `timeout` shows, and `definite=ModelRetry` must not cover that.
        if isinstance(retry.__context__, TimeoutError):
            raise TimeoutError(retry.message) from retry
        raise


def _receipt_of(result: Any) -> Any:
    if isinstance(result, CallDeferred):
        return {DEFERRAL: {"metadata": result.metadata, "kind": result.kind}}
    return {RETURN: result} if isinstance(result, ToolReturn) else result


def _result_from(receipt: Any) -> Any:
    """A check or an operator may have given any JSON as the receipt."""
    if isinstance(receipt, dict) and set(receipt) == {DEFERRAL}:
        return CallDeferred(**receipt[DEFERRAL])
    if isinstance(receipt, dict) and set(receipt) == {RETURN}:
        return TypeAdapter(ToolReturn[Any]).validate_python(receipt[RETURN])
    return tools.without_result(receipt) or receipt


def recorded(arguments: dict[str, Any]) -> Any:
    """They come validated, as any Python objects."""
    return to_jsonable_python(arguments, bytes_mode="base64", inf_nan_mode="strings", fallback=str)
