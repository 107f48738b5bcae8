"""Requests that can last minutes get threads of their own, so that no heartbeat waits for them."""

import asyncio
import re
from typing import Any

from a2wsgi import WSGIMiddleware

from agents.core import limits
from agents.core.asgi import Event, Receive, Send

_SLOW = re.compile(
    r"POST /api/v1/artifacts/|POST .*/resume-check/|GET .*/artifacts/.+/(content|download|search)/"
    r"|POST /privacy/download/|POST /api/v1/imports/|POST /imports/upload/"
    r"|GET .*/exports/.+/(content|download)/"
    r"|POST (/api/v1)?/evaluations/upload/|GET .*/evaluations/.+/(report|hypotheses)/"
    r"|(GET|HEAD) .*/oidc/(callback/)?"
)


def is_slow(scope: Event) -> bool:
    return bool(_SLOW.fullmatch(f"{scope.get('method')} {scope.get('path')}"))


class SlowLane:
    """A caller that falls silent, or goes away, gives its thread back."""

    def __init__(self, wsgi: Any) -> None:
        self._django: Any = WSGIMiddleware(wsgi, workers=limits.SLOW_REQUESTS)

    async def __call__(self, scope: Event, receive: Receive, send: Send) -> None:
        patience, is_listening = limits.TRANSFER_SILENCE.total_seconds(), True

        async def receive_in_time() -> Event:
            try:
                return await asyncio.wait_for(receive(), patience)
            except TimeoutError:
                return {"type": "http.disconnect"}

        async def send_in_time(event: Event) -> None:
            nonlocal is_listening
            try:
                if is_listening:
                    await asyncio.wait_for(send(event), patience)
            except (OSError, RuntimeError):  # If this raised, a2wsgi's thread would wait for ever.
                is_listening = False

        await self._django(scope, receive_in_time, send_in_time)
