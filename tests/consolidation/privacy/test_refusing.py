"""An agent's own writes respect the subject's choices. A person's are their own business."""

import logging

import httpx
import pytest
from langgraph.store.base import PutOp
from memoryadmin_client.langgraph import MemoryAdminStore

from tests.checkpoints.wire import URL
from tests.consolidation.privacy.choosing import choose

ANNS = ("users", "ann")


@pytest.fixture
def store(wire, agent):
    with MemoryAdminStore(URL, agent.secret, http_client=httpx.Client(transport=wire)) as store:
        yield store


def put(api, value, expect=None):
    return api.post("store/write/", expect, puts=[{"namespace": ANNS, "key": "k", "value": value}])


@pytest.mark.parametrize(
    ("choice", "code"),
    [
        ({"paused": True}, "remembering_paused"),
        ({"words": ["debt"]}, "topic_excluded"),
        ({"topics": ["money"]}, "topic_excluded"),
    ],
)
def test_no_write_by_an_agent_gets_past_a_choice(agent, operator, choice, code):
    tea = agent.remember("Likes tea")
    item = {"id": put(agent, {"note": "Likes jam"})["puts"][0]["memory_id"]}
    choose(operator, **choice)

    refusals = [
        agent.remember("Has debts", 409),
        agent.remember("Worries", 409, key="worry", value={"about": ["debts"]}),
        agent.remember("Worries", 409, evidence=[{"ref": "call:7", "quote": "my debts"}]),
        agent.act("supersede", tea, 409, statement="Has debts"),
        agent.act("correct", tea, 409, statement="Has debts"),
        agent.act("supersede", item, 409, statement="Has debts"),
        agent.act("correct", item, 409, value={"note": "Has debts"}),
        put(agent, {"note": "Likes jam", "open_debts": 2}, 409),
        put(operator, {"note": "Has debts"}, 409),  # A graph is no person, whatever its key.
    ]

    assert {refusal["code"] for refusal in refusals} == {code}
    assert agent.statements(status="all") == ["Likes jam", "Likes tea"]
    operator.remember("Has debts", 201)
    agent.remember("Has debts", 201, subject_id="bob")
    agent.act("correct", tea, pinned=True)
    agent.act("expire", tea)


def test_a_field_from_before_an_exclusion_does_not_block_the_others(agent, operator):
    put(agent, {"worry": "debts", "drink": "tea"})
    choose(operator, words=["debt"])
    put(agent, {"worry": "debts", "drink": "coffee"})
    choose(operator, paused=True)

    put(agent, {"drink": "coffee"})

    assert [memory["value"] for memory in agent.get("memories/")["results"]] == [
        {"drink": "coffee"}
    ]


def test_after_a_pause_an_agent_can_not_cite_what_was_said_in_it(agent, operator):
    choose(operator, paused=True)
    ref = agent.say("I live in Perm")
    choose(operator, paused=False)

    assert agent.home("Perm", 409, evidence_ref=ref)["code"] == "off_record"


def test_the_store_logs_a_refused_put_and_makes_the_rest(store, operator, caplog):
    choose(operator, words=["debt"])

    with caplog.at_level(logging.INFO, "memoryadmin_client"):
        store.batch([PutOp(ANNS, "a", {"note": "Has debts"}), PutOp(ANNS, "b", {"note": "Jam"})])

    assert [item.key for item in store.search(ANNS)] == ["b"]
    assert "topic_excluded" in caplog.text
    assert "debts" not in caplog.text
