"""A thread's messages become its transcript, and each is stored and sent once."""

import pytest
from django.db import connection
from langchain_core.messages import AIMessage, HumanMessage, RemoveMessage

from tests import canary
from tests.canary import CANARY
from tests.cast import run_jobs
from tests.checkpoints.graphs import line, reply
from tests.checkpoints.scripted import Bank, chat, held, on, say, transcript

TURNS = 20


def stored_bytes():
    tables = ("checkpoints_checkpoint", "checkpoints_write", "checkpoints_piece", "threads_message")
    with connection.cursor() as cursor:
        sums = (f"(SELECT coalesce(sum(length(t::text)), 0) FROM {table} t)" for table in tables)
        cursor.execute(f"SELECT {' + '.join(sums)}")
        return cursor.fetchone()[0]


def test_what_a_user_says_feeds_their_search_and_memory(saver, agent):
    say(chat(saver), "I live in Kazan")
    run_jobs()

    best = agent.search("Kazan", sources=["messages"])[0]
    assert (best["thread_id"], best["text"]) == ("t1", "I live in Kazan")
    assert agent.profile() == {"home": "Kazan"}
    assert agent.search("Kazan", subject_id="bob") == []


def test_a_thread_with_no_user_works_and_feeds_nobodys_memory(saver, agent):
    config = {"configurable": {"thread_id": "t1"}}
    say(chat(saver), "I live in Kazan", config)
    run_jobs()

    assert say(chat(saver), "Hi", config)[0] == transcript(agent)[0] == "I live in Kazan"
    assert agent.get("memories/", status="all")["results"] == []
    assert agent.search("Kazan") == agent.search("Kazan", subject_id=None) == []


def test_without_consolidation_messages_are_found_and_no_facts_are_drawn(new_saver, agent):
    saver = new_saver(consolidate=False, subject_key="customer")
    say(chat(saver), "I live in Kazan", on(customer="bob"))
    run_jobs()

    assert {hit["type"] for hit in agent.search("Kazan", subject_id="bob")} == {"message"}


def test_tool_calls_and_their_results_are_in_the_transcript(saver, agent):
    bank = Bank(("Bob", 5))
    say(bank.on(saver), "Pay Bob")
    bank.go_on(saver)

    _, asked, result, _ = agent.get("messages/", thread_id="t1")["results"]

    assert (asked["role"], asked["tool_calls"][0]["args"]) == (
        "assistant",
        {"to": "Bob", "amount": 5},
    )
    assert (result["role"], result["tool_call_id"]) == ("tool", asked["tool_calls"][0]["id"])


def test_a_subgraphs_private_messages_stay_out(saver, agent):
    def consult(state):
        answer = chat(None).invoke({"messages": [("user", "I live in Perm")]})
        return {"messages": [AIMessage(f"It said {answer['messages'][-1].text}")]}

    say(line(saver, consult), "Ask the other one")

    assert transcript(agent) == ["Ask the other one", "It said Reply 1"]


def test_trimming_the_state_leaves_the_transcript_whole(saver, agent, channel):
    def trim(state):
        return {"messages": [RemoveMessage(each.id) for each in state["messages"][:-1]]}

    graph = line(saver, reply, trim, channel=channel)
    for text in ("One", "Two"):
        say(graph, text)

    assert held(graph) == ["Reply 2"]
    assert transcript(agent) == ["One", "Reply 1", "Two", "Reply 2"]


def test_a_reworded_message_follows_the_one_that_it_revises(saver, agent, channel):
    graph = line(saver, channel=channel)
    graph.invoke({"messages": [HumanMessage("Draft", id="m1")]}, on())

    graph.update_state(on(), {"messages": [HumanMessage("Final", id="m1")]})

    rows = agent.get("messages/", thread_id="t1")["results"]
    assert [(row["content"], row["revises"]) for row in rows] == [
        ("Draft", None),
        ("Final", "m1"),
        ("Reply 1", None),
    ]


def test_a_long_text_is_sent_once_and_stored_once(saver, new_saver, wire, channel):
    graph = line(saver, line(None, reply, channel=channel), channel=channel)
    for text in (f"{CANARY} " + "and so on " * 20, "Two", "Three"):
        say(graph, text)
    assert not any(map(canary.holds, wire.received))

    say(line(new_saver(), channel=channel), "Four")

    assert sum(map(canary.holds, wire.sent)) == 1
    assert sum(map(canary.holds, wire.received)) == 1
    assert canary.in_tables() == {"threads_message.text", "threads_message.keywords"}


@pytest.mark.parametrize("channel", ["list", "transcript"])
def test_storage_and_traffic_grow_linearly(saver, wire, channel):
    graph, totals = line(saver, channel=channel), []
    for half in range(2):
        for turn in range(TURNS):
            say(graph, f"{half} {turn} " + "word " * 40, durability="exit")
        totals.append([stored_bytes(), len(b"".join(wire.sent)), len(b"".join(wire.received))])

    # Twice the turns would take four times as much if each checkpoint had the whole list.
    assert max(whole / half for half, whole in zip(*totals, strict=True)) < 2.4
