"""A run holds its thread in memory. What is erased meanwhile must not come back through it."""

import pytest
from langchain_core.messages import AIMessage
from memoryadmin_client.errors import ErasedError

from tests.checkpoints.erased import ERASED, SECRET, SHORT, erase_message, traces
from tests.checkpoints.graphs import Gate, held_at, line, reply
from tests.checkpoints.scripted import held, say, transcript


def echo(state):
    return {"messages": [AIMessage(f"You said: {state['messages'][0].text}")]}


def test_an_erased_thread_does_not_come_back(saver, new_saver, agent, channel, durability):
    say(line(saver, channel=channel), SECRET)
    gate = Gate()
    graph = line(saver, gate, line(None, echo, channel=channel), echo, channel=channel)

    with held_at(gate, lambda: say(graph, "More", durability=durability)) as run:
        new_saver().delete_thread("t1")

    assert isinstance(run.exception(), ErasedError)
    assert agent.get("threads/")["results"] == []
    assert traces() == set()
    assert say(line(saver, channel=channel), "Anew") == ["Anew", "Reply 1"]


def test_a_first_run_does_not_bring_back_its_erased_subject(saver, client, agent):
    gate = Gate()

    with held_at(gate, lambda: say(line(saver, gate, echo), SECRET, durability="sync")) as run:
        client.erasures.create(subject_id="ann")

    assert isinstance(run.exception(), ErasedError)
    assert agent.get("threads/")["results"] == []
    assert traces() == set()


@pytest.mark.parametrize("process", ["same", "another"])
def test_an_old_run_adds_nothing_to_a_new_thread_of_the_same_name(
    saver, new_saver, durability, process
):
    say(line(saver), SECRET)
    gate = Gate()
    graph = line(saver, gate, reply, line(None, echo), echo)
    anew = line(saver if process == "same" else new_saver())

    with held_at(gate, lambda: say(graph, "More", durability=durability)) as run:
        anew.checkpointer.delete_thread("t1")
        say(anew, "Anew")

    assert isinstance(run.exception(), ErasedError)
    assert held(anew) == ["Anew", "Reply 1"]
    assert traces() == set()


@pytest.mark.parametrize(
    ("durability", "text"),
    [("sync", SECRET), ("async", SHORT), ("exit", SECRET)],
    ids=["sync", "async and short", "exit"],
)
def test_erasing_a_message_ends_a_run_that_holds_it(
    saver, client, agent, channel, durability, text
):
    say(line(saver, channel=channel), text)
    gate = Gate()
    graph = line(saver, gate, line(None, reply, channel=channel), reply, channel=channel)

    with held_at(gate, lambda: say(graph, "More", durability=durability)) as run:
        erase_message(client)

    assert isinstance(run.exception(), ErasedError)
    assert traces(text) == set()
    resumed = say(line(saver, channel=channel), "Again")
    assert resumed[:2] == [ERASED, "Reply 1"]
    assert resumed[1:] == transcript(agent)


def test_a_run_does_not_store_its_own_copy_of_an_erased_text(saver, client):
    def note(state):
        return {"query": state["messages"][0].text}

    # With a delta channel, no request that has the copy also has the message.
    say(line(saver, channel="delta"), SECRET)
    gate = Gate()
    graph = line(saver, gate, note, channel="delta", query=str)

    with held_at(gate, lambda: say(graph, "More", durability="sync")) as run:
        erase_message(client)

    assert isinstance(run.exception(), ErasedError)
    assert traces() == set()
