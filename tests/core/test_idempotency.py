"""A request that is repeated with its `Idempotency-Key` is carried out once."""

import pytest

from agents.access.tidy import delete_expired
from tests.cast import at_once

# With no id, each sending would be a new message.
BODY = {"thread_id": "t1", "subject_id": "ann", "messages": [{"role": "user", "content": "Hi"}]}


def send(api, body=BODY, *, key="k1", path="messages/"):
    return api.send("POST", path, body, headers={"Idempotency-Key": key})


def stored(api):
    return len(api.get("messages/")["results"])


def test_a_repeat_gets_the_first_answer(agent):
    first, again = send(agent), send(agent)

    assert (again.status_code, again.content, stored(agent)) == (201, first.content, 1)
    assert [answer.get("Idempotent-Replayed") for answer in (first, again)] == [None, "true"]


def test_repeats_at_once_all_get_the_one_answer(transactional_db, agent):
    answers = at_once(*[lambda: send(agent)] * 6)

    assert (len({answer.content for answer in answers}), stored(agent)) == (1, 1)


def test_a_repeated_act_is_not_a_stale_version(agent):
    path = f"memories/{agent.remember('Has a cat')['id']}/expire/"

    assert [send(agent, {"version": 1}, path=path).status_code for _ in range(2)] == [200, 200]


def test_the_key_with_another_request_is_refused(agent):
    send(agent)

    assert (send(agent, BODY | {"thread_id": "t2"}).status_code, stored(agent)) == (422, 1)


def test_two_callers_do_not_share_keys(agent, operator):
    send(agent)

    assert (send(operator).get("Idempotent-Replayed"), stored(agent)) == (None, 2)


def test_a_refusal_does_not_use_the_key_up(agent):
    agent.say("Hello", subject="bob")

    assert send(agent).status_code == 409
    assert send(agent, BODY | {"thread_id": "t2"}).status_code == 201


def test_a_repeat_after_an_erasure_brings_nothing_back(agent):
    send(agent)
    agent.post("erasures/", subject_id="ann")

    assert (send(agent).status_code, stored(agent)) == (410, 0)


def test_a_key_is_forgotten_after_a_day(clock, agent):
    send(agent)
    clock.advance(hours=25)

    delete_expired()

    assert (send(agent).status_code, stored(agent)) == (201, 2)


@pytest.mark.parametrize("key", ["", "k" * 256], ids=["empty", "long"])
def test_a_key_of_the_wrong_length_is_refused(agent, key):
    assert send(agent, key=key).json()["errors"][0]["field"] == "Idempotency-Key"
