"""However many large bodies arrive, a web process works on only so many bytes of them at once."""

import asyncio
import json
from datetime import timedelta

import pytest

from agents.core import limits
from memoryadmin.large_bodies import LargeBodies


@pytest.fixture(autouse=True)
def small_limits(monkeypatch):
    monkeypatch.setattr(limits, "LARGE_BODY_BYTES", 10)
    monkeypatch.setattr(limits, "BODY_BYTES", 100)


class Server:
    """Its application reads a body, and then works on it until it is let go."""

    def __init__(self):
        self.in_work, self.let_go = [], asyncio.Event()
        self._gate = LargeBodies(self._application, unsized=["/mcp"])

    async def _application(self, scope, receive, send):
        events = [await receive()]
        while events[-1].get("more_body"):
            events.append(await receive())
        self.in_work.append(b"".join(event["body"] for event in events))
        await self.let_go.wait()
        await send({"type": "http.response.start", "status": 200})
        await send({"type": "http.response.body", "body": b"{}"})

    async def post(self, *blocks, path="/api/v1/messages/", length=None, then=None):
        """Gives the task that ends with the status and the code. `then` follows the blocks."""
        events = asyncio.Queue()
        for block in blocks:
            events.put_nowait({"type": "http.request", "body": block, "more_body": True})
        if then != "silence":
            events.put_nowait({"type": then or "http.request", "body": b""})
        length = length or sum(map(len, blocks))
        headers = [] if path == "/mcp" else [(b"content-length", b"%d" % length)]
        scope = {"type": "http", "method": "POST", "path": path, "headers": headers}

        async def answered():
            sent = asyncio.Queue()
            await self._gate(scope, events.get, sent.put)
            return (await sent.get())["status"], json.loads((await sent.get())["body"]).get("code")

        task = asyncio.create_task(answered())
        for _ in range(100):  # until it can go no further
            await asyncio.sleep(0)
        return task


def test_large_bodies_wait_in_their_order_and_small_ones_and_uploads_never_do():
    async def scenario():
        server = Server()
        tasks = [await server.post(b"a" * 30, b"b" * 30), await server.post(b"c" * 40)]
        tasks += [await server.post(b"d" * 100, path="/mcp"), await server.post(b"e" * 11)]
        tasks += [await server.post(b"f"), await server.post(b"g" * 50, path="/api/v1/imports/")]
        assert server.in_work == [b"a" * 30 + b"b" * 30, b"c" * 40, b"f", b"g" * 50]

        server.let_go.set()
        assert await asyncio.gather(*tasks) == [(200, None)] * 6
        assert server.in_work[4:] == [b"d" * 100, b"e" * 11]

    asyncio.run(scenario())


def test_a_caller_who_sends_slowly_holds_up_nobody():
    async def scenario():
        server = Server()
        await server.post(b"a" * 99, length=100, then="silence")
        await server.post(b"b" * 100)
        assert server.in_work == [b"b" * 100]

    asyncio.run(scenario())


@pytest.mark.parametrize("then", ["silence", "http.disconnect"])
def test_a_part_of_a_body_is_never_acted_on(monkeypatch, then):
    monkeypatch.setattr(limits, "TRANSFER_SILENCE", timedelta(milliseconds=10))

    async def scenario():
        server = Server()
        broken = await server.post(b"a" * 50, length=100, then=then)
        assert await broken == (400, "incomplete_body")
        assert server.in_work == []

    asyncio.run(scenario())


def test_a_body_with_no_length_is_refused_as_soon_as_it_is_over_the_limit():
    async def scenario():
        endless = await Server().post(b"a" * 60, b"a" * 60, path="/mcp", then="silence")
        assert await endless == (413, "too_large")

    asyncio.run(scenario())
