import httpx
import pytest
from memoryadmin_client import Client
from memoryadmin_client.langgraph import MemoryAdminSaver

from tests.checkpoints.wire import URL
from tests.guard.conftest import _local_and_unhurried, line, wire
from tests.middleware.rig import Assistant

__all__ = ["_local_and_unhurried", "line", "wire"]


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
