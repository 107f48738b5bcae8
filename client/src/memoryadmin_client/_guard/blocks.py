"""The guard as a `with` block."""

import asyncio
import inspect
from collections.abc import Callable, Coroutine
from types import TracebackType
from typing import Any, Generic, TypeVar

from memoryadmin_client._binding import Mode
from memoryadmin_client._calls import Call
from memoryadmin_client._guard import protocol
from memoryadmin_client._guard.heartbeats import keep_alive
from memoryadmin_client._guard.options import Options
from memoryadmin_client._guard.steps import Steps, arun, run
from memoryadmin_client._transport import Async, Sync
from memoryadmin_client.errors import OperationError
from memoryadmin_client.models import Operation, Similar, Start

R = TypeVar("R")
_under_way: set["asyncio.Task[Any]"] = set()  # The loop itself holds tasks only weakly.


class Effect:
    """What a guard's block gets."""

    def __init__(self, operation: Operation) -> None:
        self.operation = operation
        """As the ledger last showed it."""
        self.execute = isinstance(operation, Start) and operation.execute
        """Carry the effect out only if this is true. Otherwise it has happened already."""
        self.idempotency_key = operation.idempotency_key
        """Pass it to the receiver. It is the `operation_id`."""
        self.warnings: list[Similar] = operation.warnings if isinstance(operation, Start) else []
        """Other unresolved operations with this action and these arguments."""
        self.result: Any = None
        """What was passed to `succeeded`, untouched. A replay has only the `receipt`."""
        self._is_open = self.execute
        self._has_happened = False

    def succeeded(self, result: object = None) -> None:
        """Say that the effect happened, and what it gave. That is recorded when the block ends."""
        if inspect.isawaitable(result):
            if inspect.iscoroutine(result):
                result.close()
            raise TypeError("The effect's result must be awaited first.")
        if not self._is_open or self._has_happened:
            raise RuntimeError("Call `succeeded` once, inside the block, and only `if op.execute`.")
        self.result, self._has_happened = result, True

    @property
    def receipt(self) -> Any:
        """The result as the ledger keeps it, in JSON's types. Every replay gets the same."""
        if self.operation.outcome != "succeeded":
            raise RuntimeError("There is a receipt only after the block has ended in success.")
        return self.operation.receipt


class _Block(Generic[Mode]):
    _effect: Effect
    _start: Start
    _stop_heartbeats: Callable[[], object]

    def __init__(self, transport: Mode, intent: Call[Start], options: Options) -> None:
        self._transport, self._intent, self._options = transport, intent, options
        self._is_used = False

    def _begin(self) -> Steps[Effect]:
        if self._is_used:
            raise RuntimeError("A guard serves one block. Call `guard` again for another.")
        self._is_used = True
        operation = yield from protocol.begin(self._intent, self._options)
        self._effect = Effect(operation)
        if isinstance(operation, Start) and operation.execute:
            self._start = operation
            lease = self._options.lease_seconds
            self._stop_heartbeats = keep_alive(self._transport, operation, lease)
        return self._effect

    def _finish(self, error: BaseException | None) -> Steps[bool]:
        """Gives whether `error` is dealt with, because the effect turned out to have happened."""
        effect, start, options = self._effect, self._start, self._options
        effect._is_open = False
        try:
            if error is None or effect._has_happened:
                effect.operation = yield from protocol.record_success(start, effect.result, options)
                return False
            if not options.is_definite(error):
                self._stop_heartbeats()  # They would say that a request may yet leave.
            effect.operation = yield from protocol.record_error(start, error, options)
        except OperationError as failure:
            effect.operation = failure.operation
            if error is None or isinstance(error, Exception):
                raise
        return isinstance(error, Exception) and effect.operation.outcome == "succeeded"


class Guard(_Block[Sync]):
    """What `Client.guard` gives, for `with`."""

    def __enter__(self) -> Effect:
        return run(self._begin(), self._transport)

    def __exit__(
        self, kind: object, error: BaseException | None, traceback: TracebackType | None
    ) -> bool:
        if not self._effect.execute:
            return False
        try:
            return run(self._finish(error), self._transport)
        finally:
            self._stop_heartbeats()


class AsyncGuard(_Block[Sync | Async]):
    """What `AsyncClient.guard` gives, for `async with`."""

    async def __aenter__(self) -> Effect:
        return await arun(self._begin(), self._transport)

    async def __aexit__(
        self, kind: object, error: BaseException | None, traceback: TracebackType | None
    ) -> bool:
        if not self._effect.execute:
            return False

        async def finish() -> bool:
            try:
                return await arun(self._finish(error), self._transport)
            finally:
                self._stop_heartbeats()

        return await shielded(finish())


async def shielded(work: Coroutine[Any, Any, R], once: Callable[[], bool] = lambda: True) -> R:
    """Once `once()` is true, cancelling ends the caller's wait, and the work goes on."""
    task = asyncio.create_task(work)
    _under_way.add(task)
    task.add_done_callback(_under_way.discard)
    try:
        return await asyncio.shield(task)
    except asyncio.CancelledError:
        if not once():
            task.cancel()
        raise
