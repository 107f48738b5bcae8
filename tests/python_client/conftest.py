"""Clients of a live server. A test that uses `connect` runs for `Client` and for `AsyncClient`."""

import asyncio
from contextlib import ExitStack

import httpx
import pytest
from memoryadmin_client import AsyncClient, Client, _retries

from tests.python_client.blocking import Blocking
from tests.python_client.relay import Relay


@pytest.fixture(autouse=True)
def _no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")


@pytest.fixture(params=["sync", "async"])
def connect(request):
    """`connect(url, key)` gives a client. With `answer`, that function stands in for the server."""
    with asyncio.Runner() as runner, ExitStack() as stack:

        def connect(url="http://memory.test", key="ma_key", *, answer=None, **options):
            is_sync = request.param == "sync"
            if answer:
                http = httpx.Client if is_sync else httpx.AsyncClient
                transport = httpx.MockTransport(answer)
                options["http_client"] = http(transport=transport, follow_redirects=True)
            if is_sync:
                return stack.enter_context(Client(url, key, **options))
            client = Blocking(AsyncClient(url, key, **options), runner)
            stack.callback(client.aclose)
            return client

        yield connect


@pytest.fixture
def client(connect, live_server, admin):
    return connect(live_server.url, admin.secret)


@pytest.fixture
def relay(live_server):
    with Relay(live_server.url) as relay:
        yield relay


@pytest.fixture
def waits(monkeypatch):
    """The pauses between retries, noted and not sat through."""
    noted, choose = [], _retries._wait

    def note(state):
        noted.append(choose(state))
        return 0

    monkeypatch.setattr(_retries, "_wait", note)
    return noted
