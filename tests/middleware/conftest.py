import httpx
import pytest
from memoryadmin_client import Client, _retries
from memoryadmin_client.langgraph import MemoryAdminSaver

from tests.checkpoints.wire import URL, Wire
from tests.guard.rig import Line
from tests.middleware.rig import Assistant


@pytest.fixture(autouse=True)
def _local_and_unhurried(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setenv("LANGSMITH_TRACING", "false")
    monkeypatch.setattr(_retries, "FIRST_WAIT", 0)


@pytest.fixture
def wire(db):
    with Wire() as wire:
        yield wire


@pytest.fixture
def line(wire):
    return Line(wire)


@pytest.fixture
def client(line, agent):
    return Client(URL, agent.secret, max_retries=0, http_client=httpx.Client(transport=line))


@pytest.fixture
def saver(wire, agent):
    with MemoryAdminSaver(URL, agent.secret, http_client=httpx.Client(transport=wire)) as saver:
        yield saver


@pytest.fixture
def assistant(client):
    return Assistant(client)


@pytest.fixture(params=["sync", "async"])
def either(request, client):
    return Assistant(client, is_async=request.param == "async")
