"""A live server with the MCP endpoint, on the test's own database."""

import asyncio
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from threading import Thread

import pytest
from django.db import connection, connections

from agents.integrations.mcp.endpoint import McpEndpoint


@contextmanager
def serving():
    import uvicorn

    with ThreadPoolExecutor(1) as threads, socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        config = uvicorn.Config(McpEndpoint(threads), lifespan="off", ws="none", log_config=None)
        server = uvicorn.Server(config)
        thread = Thread(target=lambda: asyncio.run(server.serve([listener])))
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        thread.start()
        try:
            yield url, threads
        finally:
            server.should_exit = True
            thread.join()
            threads.submit(connections.close_all).result()


@pytest.fixture(scope="module")
def server():
    with serving() as (url, threads):
        yield url, threads


@pytest.fixture
def url(server, transactional_db):
    return server[0]


@pytest.fixture
def short_lived_connections(server, monkeypatch):
    server[1].submit(connections.close_all).result()
    monkeypatch.setitem(connection.settings_dict, "CONN_MAX_AGE", 0)


@pytest.fixture
def model(url):
    """`model(agent)` is a model's host, connected with that key."""
    from tests.mcp.host import connected

    with ExitStack() as stack:
        yield lambda api, **options: stack.enter_context(connected(url, api.secret, **options))
