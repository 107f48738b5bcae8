import pytest

from agents.access import events
from tests.loopback import Loopback


@pytest.fixture
def published(monkeypatch):
    """The types of the events that were published, in order."""
    types = []
    monkeypatch.setattr(events, "listeners", [lambda _, news: types.extend(e.type for e in news)])
    return types


@pytest.fixture
def receiver(settings):
    """The system in which the effect takes place. The installation may call it."""
    with Loopback() as server:
        settings.OUTBOUND_HOSTS = [server.host]
        yield server
