"""`/mcp` as an ASGI application. It admits a caller as the REST API does, ahead of the SDK."""

import asyncio
from collections.abc import Awaitable, Callable
from concurrent.futures import Executor
from io import BytesIO
from typing import TypeVar

from django.conf import settings
from django.core.handlers.asgi import ASGIRequest
from django.db import close_old_connections
from django.http import HttpResponse
from django.http.request import split_domain_port, validate_host

from agents.access.actor import Actor
from agents.access.authentication import KeyAuthentication
from agents.core.asgi import Event, Receive, Send, respond
from agents.core.errors import Forbidden
from agents.core.headers import OUTSIDE_DJANGO
from agents.core.middleware import check_declared_size, check_host
from agents.integrations.mcp.refusing import refusal_for

T = TypeVar("T")

PATHS = ("/mcp", "/mcp/")


def is_mcp(scope: Event) -> bool:
    return scope["type"] == "http" and scope["path"] in PATHS


class McpEndpoint:
    """`threads` are Django's own, since each keeps a database connection."""

    def __init__(self, threads: Executor) -> None:
        self._threads = threads
        self._serve: Callable[..., Awaitable[None]] | None = None

    async def __call__(self, scope: Event, receive: Receive, send: Send) -> None:
        async def send_uncached(event: Event) -> None:
            if event["type"] == "http.response.start":
                event = {**event, "headers": [*event["headers"], *OUTSIDE_DJANGO]}
            await send(event)

        admitted = await self._in_thread(lambda: _admit(scope))
        if isinstance(admitted, HttpResponse):
            return await respond(admitted, send_uncached)
        if self._serve is None:
            self._serve = await asyncio.to_thread(_load_sdk)
        return await self._serve(admitted, self._in_thread, scope, receive, send_uncached)

    async def _in_thread(self, work: Callable[[], T]) -> T:
        def as_a_request() -> T:
            close_old_connections()
            try:
                return work()
            finally:
                close_old_connections()

        return await asyncio.get_running_loop().run_in_executor(self._threads, as_a_request)


def _load_sdk() -> Callable[..., Awaitable[None]]:
    """It takes about a second, which a server with no MCP clients should never spend."""
    from agents.integrations.mcp.server import serve

    return serve


def _admit(scope: Event) -> Actor | HttpResponse:
    try:
        request = ASGIRequest(scope, BytesIO())
        check_host(request)
        _check_origin(request.headers.get("Origin"))
        check_declared_size(request)
        return KeyAuthentication().authenticate(request)[1]
    except Exception as error:
        return refusal_for(error)


def _check_origin(origin: str | None) -> None:
    """The protocol demands this, against pages that would reach a local server by a browser."""
    if origin is None:
        return
    host = split_domain_port(origin.partition("://")[2])[0]
    if not validate_host(host, settings.ALLOWED_HOSTS):
        raise Forbidden(
            "This server does not answer pages from that origin. Add its host name to "
            "MEMORYADMIN_ALLOWED_HOSTS.",
            code="unknown_origin",
        )
