"""A real server behind a network that fails."""

import memoryadmin_client as ma
import pytest

from tests.python_client.relay import Fault

# With no id of its own, only the idempotency key keeps a second copy out.
HELLO = [{"role": "user", "content": "Hello"}]

pytestmark = pytest.mark.usefixtures("waits")


@pytest.fixture
def client(connect, relay, agent):
    return connect(relay.url, agent.secret)


def test_the_client_reconnects_when_the_connection_drops_between_calls(client, relay):
    client.messages.add("t1", HELLO)
    client.messages.add("t1", HELLO)
    assert len(relay.connections) == 1

    relay.drop_connections()
    client.messages.add("t1", HELLO)

    assert len([*client.messages.list()]) == 3
    assert len(relay.connections) == 2


def test_a_write_whose_answers_are_lost_is_carried_out_once(client, relay):
    relay.faults.extend(Fault)

    delivery = client.messages.add("t1", HELLO)

    assert len(relay.seen) == len(Fault) + 1
    assert len({request.idempotency_key for request in relay.seen}) == 1
    assert [message.uid for message in client.messages.list()] == [delivery.messages[0].uid]
    assert delivery.messages[0].outcome == "stored"


def test_a_retried_correction_does_not_trip_over_its_own_version(client, relay):
    memory = client.memories.create("Likes tee", subject_id="ann")
    relay.faults.append(Fault.LOSE_ANSWER)

    corrected = client.memories.correct(memory.id, version=1, statement="Likes tea")

    assert corrected.version == client.memories.get(memory.id).version == 2


def test_a_write_that_gave_up_can_be_repeated_later_with_its_key(connect, relay, agent):
    client = connect(relay.url, agent.secret, max_retries=0)
    relay.faults.append(Fault.LOSE_ANSWER)

    with pytest.raises(ma.NetworkError) as lost:
        client.messages.add("t1", HELLO)
    key = lost.value.idempotency_key
    client.messages.add("t1", HELLO, idempotency_key=key)

    assert len([*client.messages.list()]) == 1
    with pytest.raises(ma.MismatchError):
        client.messages.add("t2", HELLO, idempotency_key=key)


def test_reads_are_retried_and_a_refusal_is_not(client, relay):
    relay.faults.extend([Fault.CUT_ANSWER, None, Fault.LOSE_ANSWER, None])

    assert client.profile() == {}
    assert client.search("tea") == []
    with pytest.raises(ma.InvalidError):
        client.messages.add("t" * 4000, HELLO)

    routes = [request.path.removeprefix("/api/v1/") for request in relay.seen]
    assert routes == ["profile/", "profile/", "search/", "search/", "messages/"]
