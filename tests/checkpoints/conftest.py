"""Real clients and savers. Only `live_saver` pays for sockets, and for emptying the tables."""

from contextlib import ExitStack

import httpx
import pytest
from memoryadmin_client import Client
from memoryadmin_client.langgraph import MemoryAdminSaver

from tests.checkpoints.graphs import CHANNELS
from tests.checkpoints.wire import URL, Wire


@pytest.fixture(autouse=True)
def _nothing_leaves_the_machine(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setenv("LANGSMITH_TRACING", "false")


@pytest.fixture
def wire(db):
    with Wire() as wire:
        yield wire


@pytest.fixture
def client(wire, operator):
    return Client(URL, operator.secret, http_client=httpx.Client(transport=wire))


@pytest.fixture
def checkpoints(client):
    return client.checkpoints


@pytest.fixture
def new_saver(wire, agent):
    """Each saver stands for a process of its own: it remembers nothing of the others."""
    with ExitStack() as stack:

        def new_saver(key=agent, **options):
            http = httpx.Client(transport=wire)
            saver = MemoryAdminSaver(URL, key.secret, http_client=http, **options)
            return stack.enter_context(saver)

        yield new_saver


@pytest.fixture
def saver(new_saver):
    return new_saver()


@pytest.fixture
def live_saver(live_server, agent):
    """As `new_saver`, with real sockets and real commits."""
    with ExitStack() as stack:

        def live_saver(url=live_server.url, **options):
            return stack.enter_context(MemoryAdminSaver(url, agent.secret, **options))

        yield live_saver


@pytest.fixture(params=CHANNELS)
def channel(request):
    """Each of the ways in which LangGraph can keep a list of messages."""
    return request.param


@pytest.fixture(params=["sync", "async", "exit"])
def durability(request):
    return request.param
