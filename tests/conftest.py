"""The fixed cast: the workspace `acme`, its subjects Ann and Bob, and an outsider."""

import pytest
import time_machine

from agents.access.workspaces import ensure_workspace
from tests.cast import Api, Clock


@pytest.fixture
def acme(db):
    return ensure_workspace("acme")


@pytest.fixture
def agent(acme):
    return Api(acme, "agent")


@pytest.fixture
def anns_agent(acme):
    return Api(acme, "agent", subject="ann")


@pytest.fixture
def reader(acme):
    return Api(acme, "reader")


@pytest.fixture
def operator(acme):
    return Api(acme, "operator")


@pytest.fixture
def admin(acme):
    return Api(acme, "admin")


@pytest.fixture
def outsider(db):
    """An admin of another workspace."""
    return Api(ensure_workspace("elsewhere"), "admin")


@pytest.fixture
def clock():
    """Starts on 1 June 2026 and ticks. `clock.advance(days=1)` moves it on."""
    with time_machine.travel(Clock.START, tick=True) as traveller:
        yield Clock(traveller)
