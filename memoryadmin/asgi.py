"""The ASGI application. Django runs as WSGI in a thread pool, which is its faster path."""

import gc
import os
from collections.abc import Awaitable, Callable
from typing import Any

from a2wsgi import WSGIMiddleware
from django.core.wsgi import get_wsgi_application

from agents.inference import background
from memoryadmin.shortcut import Shortcut
from memoryadmin.slow_lane import SlowLane, is_slow

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "memoryadmin.settings")
THREADS = int(os.environ.setdefault("MEMORYADMIN_DB_POOL_SIZE", "12"))

_wsgi: Any = get_wsgi_application()

from agents.integrations.mcp.endpoint import McpEndpoint, is_mcp  # noqa: E402  It needs models.

_django: Any = WSGIMiddleware(_wsgi, workers=max(THREADS, 1))
_shortcut = Shortcut(_django, _django.executor)
_slow_lane = SlowLane(_wsgi)
_mcp = McpEndpoint(_django.executor)
background.begin_configured()
# What start-up made stays for good, and a request's objects are mostly freed by their counts.
gc.freeze()
gc.set_threshold(20_000)


async def application(
    scope: dict[str, Any],
    receive: Callable[[], Awaitable[Any]],
    send: Callable[[Any], Awaitable[None]],
) -> None:
    # a2wsgi schedules these from its threads and needs true coroutines; granian gives futures.
    async def receive_event() -> Any:
        return await receive()

    async def send_event(event: Any) -> None:
        await send(event)

    lane = _mcp if is_mcp(scope) else _slow_lane if is_slow(scope) else _shortcut
    await lane(scope, receive_event, send_event)
