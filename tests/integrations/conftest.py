"""Stores on a live server."""

from contextlib import ExitStack

import pytest
from memoryadmin_client.langgraph.store import MemoryAdminStore


@pytest.fixture
def store_of(live_server, monkeypatch):
    """`store_of(api, **options)` gives a store that uses this caller's key."""
    monkeypatch.setenv("no_proxy", "*")
    with ExitStack() as stack:
        yield lambda api, **options: stack.enter_context(
            MemoryAdminStore(live_server.url, api.secret, **options)
        )


@pytest.fixture
def store(store_of, agent):
    return store_of(agent)
