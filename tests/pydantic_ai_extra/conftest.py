import asyncio

import httpx
import pytest
from memoryadmin_client import Client

from tests.checkpoints.wire import URL
from tests.guard.conftest import _local_and_unhurried, line, wire

__all__ = ["_local_and_unhurried", "line", "wire"]


@pytest.fixture(autouse=True)
def _no_calls_home(monkeypatch):
    monkeypatch.setenv("PYDANTIC_AI_NO_VERSION_CHECK", "1")


@pytest.fixture
def client(line, agent):
    return Client(URL, agent.secret, max_retries=0, http_client=httpx.Client(transport=line))


@pytest.fixture
def desk(wire, operator):
    return Client(URL, operator.secret, http_client=httpx.Client(transport=wire))


@pytest.fixture
def store(client):
    from memoryadmin_client.pydantic_ai import MemoryAdminConversationStore

    return MemoryAdminConversationStore(client=client)


@pytest.fixture
def run():
    with asyncio.Runner() as runner:
        yield runner.run
