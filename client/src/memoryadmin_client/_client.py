"""The two clients. They differ only in how a call is carried out."""

import httpx
from typing_extensions import Self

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
        max_retries: How many times a call is tried again after a passing failure.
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
        super().__init__(Async(server, http, max_retries))

    async def aclose(self) -> None:
        if self._owns_http:
            await self._transport.http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()
