"""Gives every request an id, a log line and a place in the metrics, whichever lane serves it."""

import contextvars
import logging
import os
import re
import time
from collections.abc import Callable, Collection
from concurrent.futures import Executor, Future
from http import HTTPMethod
from typing import Any, TypeVar

from django.conf import settings

from agents.core import log_settings, logs
from agents.core.asgi import Application, Event, Receive, Send, respond
from agents.core.errors import Broken
from agents.core.responses import as_json
from agents.monitoring import traffic

T = TypeVar("T")

logger = logging.getLogger(__name__)
request_logger = logging.getLogger(log_settings.REQUEST_LOGGER)

_HEADER = b"x-request-id"
# What proxies and tracers make. Anything freer could carry a name or a key into the log.
_PLAIN_ID = re.compile(rb"[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}", re.IGNORECASE)
_METHODS = frozenset(method.value for method in HTTPMethod)
_PROBES = frozenset(["/healthz", "/readyz", "/metrics"])
_NO_ANSWER = 499  # nginx's status for a caller that left


class Observed:
    """`fixed_paths` are served ahead of Django's routing, and are their own patterns."""

    def __init__(self, application: Application, fixed_paths: Collection[str]) -> None:
        self._application, self._fixed_paths = application, _PROBES.union(fixed_paths)

    async def __call__(self, scope: Event, receive: Receive, send: Send) -> None:
        began, status, request_id = time.perf_counter(), _NO_ANSWER, _request_id(scope)
        method = scope["method"] if scope["method"] in _METHODS else "OTHER"

        async def send_with_id(event: Event) -> None:
            nonlocal status
            if event["type"] == "http.response.start":
                status = event["status"]
                event = {**event, "headers": [*event["headers"], (_HEADER, request_id.encode())]}
            await send(event)

        route = self._route(scope["path"])
        with logs.about(request_id=request_id, method=method, route=route) as known:
            try:
                await self._application(scope, receive, send_with_id)
            except Exception:  # granian would log the exception's message.
                logger.exception("A request failed outside its view.")
                if status == _NO_ANSWER:
                    await respond(as_json(Broken()), send_with_id)
            finally:
                seconds = time.perf_counter() - began
                traffic.record(str(known["route"]), method, status, seconds)
                logs.note(status=status, duration_ms=round(seconds * 1000, 1))
                request_logger.log(logging.DEBUG if route in _PROBES else logging.INFO, "Answered.")

    def _route(self, path: str) -> str:
        """Until `core.middleware.RequestGuard` notes the pattern that Django found."""
        if path in self._fixed_paths:
            return path
        return settings.STATIC_URL if path.startswith(settings.STATIC_URL) else "unmatched"


class InContext(Executor):
    """Threads whose log lines belong to the request that gave them the work."""

    def __init__(self, threads: Executor) -> None:
        self._threads = threads

    def submit(self, work: Callable[..., T], /, *args: Any, **kwargs: Any) -> Future[T]:
        return self._threads.submit(contextvars.copy_context().run, work, *args, **kwargs)


def _request_id(scope: Event) -> str:
    given: bytes = next((value for name, value in scope["headers"] if name == _HEADER), b"")
    return given.decode() if _PLAIN_ID.fullmatch(given) else os.urandom(16).hex()
