"""Roundabout ways for something erased or withdrawn to return."""

from datetime import UTC, datetime

import pytest
from langchain_core.messages import AIMessage

from tests.cast import run_jobs
from tests.checkpoints.erased import ERASED, SECRET, erase_message, traces
from tests.checkpoints.graphs import Gate, held_at, line
from tests.checkpoints.scripted import chat, held, on, say, transcript

KAZAN = {"role": "user", "content": "I live in Kazan", "id": "m1"}


def reword(operator, text):
    id = operator.get("checkpoints/latest/", thread_id="t1")["id"]
    operator.post(f"checkpoints/{id}/fork/", messages=[{"id": "m1", "content": text}])


@pytest.mark.parametrize("target", [{"thread_id": "t1"}, {"subject_id": "ann"}], ids=str)
def test_a_history_sent_again_after_an_erasure_feeds_no_memory(saver, client, agent, target):
    chat(saver).invoke({"messages": [KAZAN]}, on())
    client.erasures.create(**target)

    chat(saver).invoke({"messages": [KAZAN, ("user", "Hi")]}, on())
    run_jobs()

    assert (agent.profile(), transcript(agent)[0]) == ({}, "Hi")


def test_a_copy_knows_what_its_original_had_erased(saver, client, agent):
    chat(saver).invoke({"messages": [KAZAN]}, on())
    erase_message(client)
    saver.copy_thread("t1", "t2")

    chat(saver).invoke({"messages": [KAZAN]}, on("t2"))
    run_jobs()

    assert agent.profile() == {}
    assert chat(saver).get_state(on("t2")).values["messages"][0].text == ERASED


@pytest.mark.parametrize("act", ["erase", "retract"])
@pytest.mark.parametrize("by", ["operator", "agent"])
def test_a_rewording_does_not_revive_a_fact(saver, client, agent, operator, by, act):
    chat(saver).invoke({"messages": [KAZAN]}, on())
    run_jobs()
    (memory,) = agent.get("memories/")["results"]
    if act == "erase":
        client.erasures.create(memory_id=memory["id"])
    else:
        operator.act("retract", memory)

    if by == "agent":
        chat(saver).update_state(on(), {"messages": [KAZAN | {"content": "I live in Kazan."}]})
    else:
        reword(operator, "I live in Kazan.")
    run_jobs()

    assert (agent.profile(), agent.search("Kazan")) == ({}, [])


def test_search_finds_only_the_last_wording(saver, agent, operator):
    chat(saver).invoke({"messages": [KAZAN | {"content": "Order tea"}]}, on())

    reword(operator, "Order coffee")
    reword(operator, "Order juice")

    assert [hit["text"] for hit in agent.search("order")] == ["Order juice", "Reply 1"]


def note(state):
    return {"query": state["messages"][0].text}


def test_a_run_is_still_stopped_when_its_thread_has_left_the_cache(new_saver, client):
    saver, gate = new_saver(cache_bytes=1), Gate()
    say(line(saver, channel="delta"), SECRET)
    graph = line(saver, gate, note, channel="delta", query=str)

    with held_at(gate, lambda: say(graph, "More", durability="sync")):
        erase_message(client)
        say(line(saver), "Someone else", on("t2"))

    assert traces() == set()


def test_an_old_runs_subgraph_is_not_taken_for_a_new_runs(saver, client):
    gate = Gate()
    say(line(saver, channel="delta"), SECRET)
    graph = line(saver, line(None, gate, note, channel="delta", query=str), channel="delta")

    with held_at(gate, lambda: say(graph, "More", durability="sync")):
        erase_message(client)
        say(line(saver, channel="delta"), "New run")

    assert traces() == set()


def test_erasing_a_hand_over_leaves_what_the_graph_steers_by(saver, client):
    when = datetime(2026, 3, 1, tzinfo=UTC)
    call = {"id": "c", "name": "transfer", "args": {"to": "billing_agent", "at": when.isoformat()}}
    update = {"active": "billing_agent", "when": when}
    update["messages"] = [AIMessage("Passing you on", tool_calls=[call])]
    graph = line(saver, lambda state: update, active=str, when=datetime)
    say(graph, "Hi")

    erase_message(client, 1)

    values = graph.get_state(on()).values
    assert (held(graph), values["active"], values["when"]) == (
        ["Hi", ERASED],
        "billing_agent",
        when,
    )
