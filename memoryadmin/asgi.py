"""The ASGI application. Django runs as WSGI in a thread pool, which is its faster path."""

import gc
import os
from string import punctuation
from typing import Any
from urllib.parse import quote

from a2wsgi import WSGIMiddleware
from django.core.wsgi import get_wsgi_application

from agents.core.asgi import Event, Receive, Send
from agents.inference import background
from memoryadmin.large_bodies import LargeBodies
from memoryadmin.observing import InContext, Observed
from memoryadmin.shortcut import Shortcut
from memoryadmin.slow_lane import SlowLane, is_slow

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "memoryadmin.settings")
THREADS = int(os.environ.get("MEMORYADMIN_DB_POOL_SIZE") or 12)

_wsgi: Any = get_wsgi_application()

from agents.integrations.mcp import endpoint as mcp  # noqa: E402  It needs models.

_django: Any = WSGIMiddleware(_wsgi, workers=max(THREADS, 1))
_threads = InContext(_django.executor)
_shortcut = Shortcut(_django, _threads)
_slow_lane = SlowLane(_wsgi)
_mcp = mcp.McpEndpoint(_threads)
background.begin_configured()
# What start-up made stays for good, and a request's objects are mostly freed by their counts.
gc.freeze()
gc.set_threshold(20_000)


async def _dispatch(scope: Event, receive: Receive, send: Send) -> None:
    # a2wsgi schedules this from its threads and needs a true coroutine; granian gives a future.
    async def receive_event() -> Any:
        return await receive()

    # WSGI spells X_Forwarded_For as it does X-Forwarded-For, and some proxies pass both on.
    scope["headers"] = [header for header in scope["headers"] if b"_" not in header[0]]
    if not scope["query_string"].isascii():  # curl sends it so, and a2wsgi can't decode it.
        scope["query_string"] = quote(scope["query_string"], safe=punctuation).encode()
    lane = _mcp if mcp.is_mcp(scope) else _slow_lane if is_slow(scope) else _shortcut
    await lane(scope, receive_event, send)


application = Observed(LargeBodies(_dispatch, unsized=mcp.PATHS), [*_shortcut.routes, *mcp.PATHS])
