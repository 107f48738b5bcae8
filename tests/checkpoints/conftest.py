"""Savers that talk to a live server."""

from contextlib import ExitStack

import pytest
from memoryadmin_client.langgraph import MemoryAdminSaver


@pytest.fixture(autouse=True)
def _nothing_leaves_the_machine(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setenv("LANGSMITH_TRACING", "false")


@pytest.fixture
def new_saver(live_server, agent):
    """Each saver stands for a process of its own: it remembers nothing of the others."""
    with ExitStack() as stack:

        def new_saver(key=agent, url=live_server.url, **options):
            return stack.enter_context(MemoryAdminSaver(url, key.secret, **options))

        yield new_saver


@pytest.fixture
def saver(new_saver):
    return new_saver()
