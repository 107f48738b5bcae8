"""Answers the saver's ordinary requests ahead of Django. Anything unusual goes on to Django."""

import asyncio
from concurrent.futures import Executor

from django.conf import settings
from django.http.request import split_domain_port, validate_host

from agents.core import limits
from agents.core.asgi import Application, Event, Receive, Send
from agents.core.headers import OUTSIDE_DJANGO

_HEADERS = [(b"content-type", b"application/json"), *OUTSIDE_DJANGO]


class Shortcut:
    def __init__(self, django: Application, threads: Executor) -> None:
        from agents.checkpoints.packed_api import ROUTES  # only now that Django is set up

        self.routes = {f"/api/v1/{path}": handler for path, handler in ROUTES.items()}
        self._django, self._threads = django, threads

    async def __call__(self, scope: Event, receive: Receive, send: Send) -> None:
        route = self.routes.get(scope.get("path", ""))
        headers = dict(scope["headers"]) if route else {}
        if route is None or not _is_ordinary(scope, headers):
            return await self._django(scope, receive, send)

        body = await _whole_body(receive)
        authorization = headers.get(b"authorization", b"").decode("latin-1")
        loop = asyncio.get_running_loop()
        answer = await loop.run_in_executor(
            self._threads, route.answer_directly, authorization, body
        )
        if answer is None:

            async def receive_again() -> Event:
                return {"type": "http.request", "body": body}

            return await self._django(scope, receive_again, send)
        length = (b"content-length", b"%d" % len(answer))
        await send({"type": "http.response.start", "status": 200, "headers": [*_HEADERS, length]})
        return await send({"type": "http.response.body", "body": answer})


def _is_ordinary(scope: Event, headers: dict[bytes, bytes]) -> bool:
    length = headers.get(b"content-length", b"")
    host = split_domain_port(headers.get(b"host", b"").decode("latin-1"))[0]
    return (
        scope["method"] == "POST"
        and not scope["query_string"]
        and headers.keys().isdisjoint([b"idempotency-key", b"transfer-encoding"])
        and length.isdigit()
        and int(length) <= limits.BODY_BYTES
        and validate_host(host, settings.ALLOWED_HOSTS)
    )


async def _whole_body(receive: Receive) -> bytes:
    chunks = [await receive()]
    while chunks[-1].get("more_body"):
        chunks.append(await receive())
    return b"".join(chunk.get("body", b"") for chunk in chunks)
