import asyncio

import httpx
import pytest
from memoryadmin_client import AsyncClient, Client, _retries
from memoryadmin_client._guard import protocol

from tests.checkpoints.wire import URL, Wire
from tests.guard.rig import Caller, Line


@pytest.fixture(autouse=True)
def _local_and_unhurried(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setenv("LANGSMITH_TRACING", "false")
    monkeypatch.setattr(_retries, "FIRST_WAIT", 0)
    monkeypatch.setattr(protocol, "FIRST_PAUSE", 0.001)


@pytest.fixture
def wire(db):
    with Wire() as wire:
        yield wire


@pytest.fixture
def line(wire):
    return Line(wire)


@pytest.fixture
def desk(wire, operator):
    """An operator's client, which no fault reaches."""
    return Client(URL, operator.secret, http_client=httpx.Client(transport=wire))


@pytest.fixture
def client(line, agent):
    return Client(URL, agent.secret, max_retries=1, http_client=httpx.Client(transport=line))


@pytest.fixture
def async_client(line, agent):
    http = httpx.AsyncClient(transport=line)
    return AsyncClient(URL, agent.secret, max_retries=1, http_client=http)


@pytest.fixture(params=["client", "async_client"])
def call(request):
    with asyncio.Runner() as runner:
        yield Caller(request.getfixturevalue(request.param), runner)
