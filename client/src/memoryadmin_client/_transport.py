"""Carries calls out, blocking or awaiting."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

import httpx
from tenacity import AsyncRetrying, Retrying

from memoryadmin_client._calls import Call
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
        request = self.server.request(self.http, call)

        def attempt() -> R:
            return result_of(call, self.http.send(request, follow_redirects=False))

        with _reporting(self.server, request):
            return Retrying(**policy(call, self.max_retries))(attempt)


@dataclass(frozen=True)
class Async:
    server: Server
    http: httpx.AsyncClient
    max_retries: int
    owns_http: bool = False

    async def run(self, call: Call[R]) -> R:
        request = self.server.request(self.http, call)

        async def attempt() -> R:
            return result_of(call, await self.http.send(request, follow_redirects=False))

        with _reporting(self.server, request):
            return await AsyncRetrying(**policy(call, self.max_retries))(attempt)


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
