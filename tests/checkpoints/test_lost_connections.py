"""The saver over real sockets that fail."""

from itertools import cycle, islice

import pytest
from memoryadmin_client import _retries
from memoryadmin_client.errors import NetworkError

from tests.checkpoints.graphs import line
from tests.checkpoints.scripted import held, on, say, transcript
from tests.python_client.relay import Fault, Relay


@pytest.fixture
def relay(live_server, monkeypatch):
    monkeypatch.setattr(_retries, "_wait", lambda state: 0)
    with Relay(live_server.url) as relay:
        yield relay


def test_every_request_may_fail_once_and_each_step_is_stored_once(live_saver, relay, agent):
    graph = line(live_saver(relay.url), channel="delta")
    for turn, fault in enumerate(Fault):
        relay.faults.clear()
        relay.faults.extend(islice(cycle([fault, None]), 100))
        say(graph, f"Turn {turn}")
    relay.faults.clear()
    relay.drop_connections()

    said = say(graph, "Last")

    assert said[::2] == ["Turn 0", "Turn 1", "Turn 2", "Turn 3", "Last"]
    direct = line(live_saver(), channel="delta")
    assert held(direct) == transcript(agent) == said
    assert [s.metadata["step"] for s in direct.get_state_history(on())] == [*range(13, -2, -1)]


def test_a_turn_that_could_not_be_saved_fails_and_the_next_one_works(live_saver, relay):
    graph = line(live_saver(relay.url, max_retries=0))
    long = "long " * 50
    for durability in ("sync", "async", "exit"):
        config = on(durability)
        relay.faults.extend([None] + [Fault.LOSE_REQUEST] * 100)
        with pytest.raises(NetworkError):
            say(graph, long, config, durability=durability)
        relay.faults.clear()

        say(graph, long, config, durability=durability)

        assert held(line(live_saver()), config) == [long, "Reply 1"]
