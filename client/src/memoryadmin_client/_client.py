"""The two clients. They differ only in how a call is carried out."""

import inspect
from collections.abc import Awaitable, Callable, Coroutine
from functools import partial
from typing import Any

import httpx
from typing_extensions import Self, Unpack

from memoryadmin_client._guard import decorator, protocol
from memoryadmin_client._guard.blocks import AsyncGuard, Guard
from memoryadmin_client._guard.decorator import Naming, P, PerCall
from memoryadmin_client._guard.options import GuardOptions, Options
from memoryadmin_client._resources.root import Root
from memoryadmin_client._transport import Async, Sync
from memoryadmin_client._wire import Server

TIMEOUT = 30.0
MAX_RETRIES = 5


class Client(Root[Sync]):
    """A connection to one memoryadmin workspace. Threads may share it.

    Args:
        url: The server's address. By default, MEMORYADMIN_URL.
        api_key: By default, MEMORYADMIN_API_KEY.
        timeout: Seconds to wait for a connection or for data, in each attempt.
        max_retries: How many times a call is tried again after a transient failure.
        http_client: Your own, for TLS settings or a proxy. Its timeout applies, and you close it.
    """

    def __init__(
        self,
        url: str | None = None,
        api_key: str | None = None,
        *,
        timeout: float | None = TIMEOUT,
        max_retries: int = MAX_RETRIES,
        http_client: httpx.Client | None = None,
    ) -> None:
        server = Server.configured(url, api_key)
        self._owns_http = http_client is None
        super().__init__(Sync(server, http_client or httpx.Client(timeout=timeout), max_retries))

    def guard(
        self,
        operation_id: str,
        *,
        action: str,
        arguments: Any = None,
        task_id: str | None = None,
        thread_id: str | None = None,
        subject_id: str | None = None,
        **options: Unpack[GuardOptions],
    ) -> Guard:
        """Have an external effect at most once, however often this code is run.

            with client.guard("ticket-1042", action="create_ticket", arguments=fields) as op:
                if op.execute:
                    op.succeeded(tickets.create(**fields, idempotency_key=op.idempotency_key))
            print(op.receipt)

        Raises `OperationUnresolved` if the effect may have happened, and `OperationFailed` if an
        earlier call failed for certain.
        """
        chosen = _blocking(options)
        intent = protocol.intent(
            operation_id, action, arguments, task_id, thread_id, subject_id, chosen
        )
        return Guard(self._transport, intent, chosen)

    def guarded(
        self,
        *,
        operation_id: Callable[..., str],
        action: str | None = None,
        arguments: Callable[..., Any] | None = None,
        task_id: PerCall = None,
        thread_id: PerCall = None,
        subject_id: PerCall = None,
        **options: Unpack[GuardOptions],
    ) -> Callable[[Callable[P, object]], Callable[P, Any]]:
        """Make each call of a function a guarded operation. The call gives the receipt.

        `operation_id` gets the call's arguments by keyword. By default the action is the function's
        name, and all arguments are recorded. A parameter named `idempotency_key` is filled in.
        """
        _blocking(options)  # A mistake shows where the function is defined.
        naming = Naming(operation_id, action, arguments, task_id, thread_id, subject_id)
        return lambda function: decorator.blocking(partial(self.guard, **options), naming, function)

    def close(self) -> None:
        if self._owns_http:
            self._transport.http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class AsyncClient(Root[Async]):
    """`Client` for asyncio, with the same arguments and calls. Use it within one event loop."""

    def __init__(
        self,
        url: str | None = None,
        api_key: str | None = None,
        *,
        timeout: float | None = TIMEOUT,
        max_retries: int = MAX_RETRIES,
        http_client: httpx.AsyncClient | None = None,
    ) -> None:
        server = Server.configured(url, api_key)
        self._owns_http = http_client is None
        http = http_client or httpx.AsyncClient(timeout=timeout)
        super().__init__(Async(server, http, max_retries, self._owns_http))

    def guard(
        self,
        operation_id: str,
        *,
        action: str,
        arguments: Any = None,
        task_id: str | None = None,
        thread_id: str | None = None,
        subject_id: str | None = None,
        **options: Unpack[GuardOptions],
    ) -> AsyncGuard:
        """`Client.guard`, for `async with`. Its `verify` may be async."""
        chosen = Options(**options)
        intent = protocol.intent(
            operation_id, action, arguments, task_id, thread_id, subject_id, chosen
        )
        return AsyncGuard(self._transport, intent, chosen)

    def guarded(
        self,
        *,
        operation_id: Callable[..., str],
        action: str | None = None,
        arguments: Callable[..., Any] | None = None,
        task_id: PerCall = None,
        thread_id: PerCall = None,
        subject_id: PerCall = None,
        **options: Unpack[GuardOptions],
    ) -> Callable[[Callable[P, Awaitable[object]]], Callable[P, Coroutine[Any, Any, Any]]]:
        """`Client.guarded`, for async functions."""
        Options(**options)  # A mistake shows where the function is defined.
        naming = Naming(operation_id, action, arguments, task_id, thread_id, subject_id)
        return lambda function: decorator.awaiting(partial(self.guard, **options), naming, function)

    async def aclose(self) -> None:
        if self._owns_http:
            await self._transport.http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()


def _blocking(options: GuardOptions) -> Options:
    if inspect.iscoroutinefunction(options.get("verify")):
        raise TypeError("An async `verify` needs an AsyncClient.")
    return Options(**options)
