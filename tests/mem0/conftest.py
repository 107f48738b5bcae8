"""Mem0's own clients, on a live server."""

import asyncio
import inspect
from contextlib import ExitStack

import pytest


@pytest.fixture(scope="session")
def library(tmp_path_factory):
    """On import, it makes its home folder and decides whether to report to its makers."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MEM0_TELEMETRY", "False")
        patch.setenv("MEM0_DIR", str(tmp_path_factory.mktemp("mem0")))
        import mem0.exceptions
        import mem0.memory.telemetry

    assert mem0.memory.telemetry.client_telemetry.posthog is None
    return mem0


class Awaited:
    def __init__(self, client, runner):
        self._client, self._runner = client, runner

    def __getattr__(self, name):
        method = getattr(self._client, name)
        assert inspect.iscoroutinefunction(method)
        return lambda *args, **kwargs: self._runner.run(method(*args, **kwargs))


@pytest.fixture
def connect(library, live_server, monkeypatch):
    """`connect(api)` gives a client with this caller's key."""
    monkeypatch.setenv("no_proxy", "*")
    host = f"{live_server.url}/mem0"
    with asyncio.Runner() as runner, ExitStack() as stack:

        def connect(api, *, awaited=False):
            if not awaited:
                client = library.MemoryClient(api.secret, host=host)
                stack.callback(client.client.close)
                return client
            client = library.AsyncMemoryClient(api.secret, host=host)
            stack.callback(lambda: runner.run(client.async_client.aclose()))
            return Awaited(client, runner)

        yield connect


@pytest.fixture
def client(connect, agent):
    return connect(agent)


@pytest.fixture
def refused(library):
    """`refused(call, …)` gives the error's body, with its `status`."""

    def refused(call, *args, **kwargs):
        with pytest.raises(library.exceptions.MemoryError) as raised:
            call(*args, **kwargs)
        return raised.value.details | {"status": raised.value.debug_info["status_code"]}

    return refused
