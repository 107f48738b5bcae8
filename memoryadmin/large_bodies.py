"""Large bodies take turns, so that a web process's memory has a bound however many arrive.

A body of tiny values grows up to sixty times as it is parsed. Parsing holds the interpreter's lock,
so working on several at once would save no time.
"""

import asyncio
import gc
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager, nullcontext
from tempfile import SpooledTemporaryFile
from typing import IO

from agents.core import limits
from agents.core.asgi import Application, Event, Receive, Send, respond
from agents.core.errors import BodyTooLarge, Invalid, Refusal, Unavailable
from agents.core.middleware import UPLOADS
from agents.core.responses import as_json

_BLOCK_BYTES = 256 * 1024
_UNSWEPT_BYTES = limits.BODY_BYTES // 4


class LargeBodies:
    """`unsized` are the paths that take a body with no Content-Length."""

    def __init__(self, application: Application, *, unsized: Collection[str]) -> None:
        self._application, self._unsized = application, unsized
        self._queue, self._freed = asyncio.Lock(), asyncio.Event()
        self._in_work = self._unswept = 0

    async def __call__(self, scope: Event, receive: Receive, send: Send) -> None:
        if not self._may_be_large(scope):
            return await self._application(scope, receive, send)
        # It is received before its turn, so a caller who sends slowly holds up nobody.
        with SpooledTemporaryFile(limits.LARGE_BODY_BYTES) as body:
            try:
                size = await _store(receive, body)
            except Refusal as refusal:
                return await respond(as_json(refusal), send)
            is_large = size > limits.LARGE_BODY_BYTES
            async with self._turn(size) if is_large else nullcontext():
                return await self._application(scope, _replay(body, size, receive), send)

    def _may_be_large(self, scope: Event) -> bool:
        if scope["type"] != "http" or (scope["method"] == "POST" and scope["path"] in UPLOADS):
            return False
        if (declared := dict(scope["headers"]).get(b"content-length", b"")).isdigit():
            # One that is declared too large is refused unread, further on.
            return limits.LARGE_BODY_BYTES < int(declared) <= limits.BODY_BYTES
        return scope["method"] == "POST" and scope["path"] in self._unsized

    @asynccontextmanager
    async def _turn(self, size: int) -> AsyncIterator[None]:
        async with self._queue:  # In order of arrival, or smaller ones would always get ahead.
            while self._in_work + size > limits.BODY_BYTES:
                self._freed.clear()
                await self._freed.wait()
            self._in_work += size
        try:
            yield
        finally:
            self._in_work -= size
            self._unswept += size
            if self._unswept >= _UNSWEPT_BYTES:
                # A request's objects form cycles, which would keep its parsed body for long.
                self._unswept = 0
                gc.collect()
            self._freed.set()


async def _store(receive: Receive, body: IO[bytes]) -> int:
    """Gives the body's size."""
    has_more = True
    while has_more:
        try:
            event = await asyncio.wait_for(receive(), limits.TRANSFER_SILENCE.total_seconds())
        except TimeoutError:
            event = {"type": "http.disconnect"}
        if event["type"] != "http.request":
            raise Invalid("The body stopped before its end.", code="incomplete_body")
        block, has_more = event.get("body", b""), event.get("more_body", False)
        if body.tell() + len(block) > limits.BODY_BYTES:
            raise BodyTooLarge
        try:
            body.write(block)
            body.flush()
        except OSError:
            detail = "The server has no room for a body this large. Try again later."
            raise Unavailable(detail, code="storage_unavailable") from None
    return body.tell()


def _replay(body: IO[bytes], size: int, receive: Receive) -> Receive:
    body.seek(0)
    has_more = True

    async def receive_stored() -> Event:
        nonlocal has_more
        if not has_more:
            return await receive()  # which tells when the caller goes away
        block = body.read(_BLOCK_BYTES)
        has_more = body.tell() < size
        return {"type": "http.request", "body": block, "more_body": has_more}

    return receive_stored
