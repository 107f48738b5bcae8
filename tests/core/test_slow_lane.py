import asyncio
from datetime import timedelta

import pytest

from agents.core import limits
from memoryadmin.slow_lane import SlowLane

SCOPE = {"type": "http", "method": "POST", "path": "/", "query_string": b"", "http_version": "1.1"}


async def stall(*_):
    await asyncio.Event().wait()


async def hang_up(_event):
    raise RuntimeError


@pytest.mark.parametrize("send", [stall, hang_up])
def test_a_caller_that_neither_sends_nor_listens_gives_its_thread_back(monkeypatch, send):
    monkeypatch.setattr(limits, "TRANSFER_SILENCE", timedelta(milliseconds=10))
    seen = []

    def application(environ, start_response):
        seen.append(environ["wsgi.input"].read(10))
        start_response("200 OK", [])
        yield from [b"more than the queue holds"] * 50
        seen.append("ended")

    asyncio.run(asyncio.wait_for(SlowLane(application)(SCOPE, stall, send), 60))

    assert seen == [b"", "ended"]
