"""Carries calls out, blocking or awaiting."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import (
    AbstractContextManager,
    ExitStack,
    aclosing,
    asynccontextmanager,
    closing,
    contextmanager,
    nullcontext,
)
from dataclasses import dataclass
from typing import TypeVar

import httpx
from tenacity import AsyncRetrying, Retrying

from memoryadmin_client._calls import Call
from memoryadmin_client._files import BLOCK_BYTES
from memoryadmin_client._retries import policy
from memoryadmin_client._wire import IDEMPOTENCY_KEY, Server, result_of
from memoryadmin_client.errors import MemoryAdminError, NetworkError

R = TypeVar("R")


@dataclass(frozen=True)
class Sync:
    server: Server
    http: httpx.Client
    max_retries: int

    def run(self, call: Call[R]) -> R:
        with call.upload.opened() if call.upload else nullcontext() as file:
            request = self.server.request(self.http, call, file)
            with _reporting(self.server, request):
                retrying = Retrying(**policy(call, self.max_retries))
                return retrying(lambda: self._attempt(call, request))

    def _attempt(self, call: Call[R], request: httpx.Request) -> R:
        response = self.http.send(request, stream=True, follow_redirects=False)
        with closing(response):
            if not (call.download and response.is_success):
                response.read()
                return result_of(call, response)
            with call.download.receiving(response.headers) as write:
                for block in response.iter_bytes(BLOCK_BYTES):
                    write(block)
        return call.finish(None)


@dataclass(frozen=True)
class Async:
    server: Server
    http: httpx.AsyncClient
    max_retries: int
    owns_http: bool = False

    async def run(self, call: Call[R]) -> R:
        async with _in_thread(call.upload.opened()) if call.upload else nullcontext() as file:
            request = self.server.request(self.http, call, file)
            with _reporting(self.server, request):
                retrying = AsyncRetrying(**policy(call, self.max_retries))
                return await retrying(self._attempt, call, request)

    async def _attempt(self, call: Call[R], request: httpx.Request) -> R:
        response = await self.http.send(request, stream=True, follow_redirects=False)
        async with aclosing(response):
            if not (call.download and response.is_success):
                await response.aread()
                return result_of(call, response)
            async with _in_thread(call.download.receiving(response.headers)) as write:
                async for block in response.aiter_bytes(BLOCK_BYTES):
                    await asyncio.to_thread(write, block)
        return call.finish(None)


@asynccontextmanager
async def _in_thread(manager: AbstractContextManager[R]) -> AsyncIterator[R]:
    """Hashing or copying a large file would hold up the loop."""
    with ExitStack() as stack:
        yield await asyncio.to_thread(stack.enter_context, manager)
        await asyncio.to_thread(stack.pop_all().close)


@contextmanager
def _reporting(server: Server, request: httpx.Request) -> Iterator[None]:
    """Whatever fails leaves as one of the client's errors, with the key for a later repeat."""
    key = request.headers.get(IDEMPOTENCY_KEY)
    try:
        yield
    except httpx.RequestError as cause:
        failure = NetworkError(f"No answer from {server.url}: {cause!r}")
        failure.idempotency_key = key
        raise failure from cause
    except MemoryAdminError as error:
        error.idempotency_key = key
        raise
