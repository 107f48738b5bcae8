"""Subgraphs with a memory of their own, delta channels' histories, and whose a thread is."""

import operator as operators
from dataclasses import dataclass
from typing import Annotated

import pytest
from langgraph.config import get_config
from langgraph.types import interrupt
from memoryadmin_client import ConflictError, InvalidError
from memoryadmin_client.langchain._saved import Checkpoints

from agents.core import limits
from tests.checkpoints.graphs import Gate, held_at, line, reply
from tests.checkpoints.scripted import chat, held, on, say


def test_a_losers_subgraph_does_not_overwrite_the_winners(new_saver, durability):
    gate, seen = Gate(), []

    def wait(state):
        if state["messages"][-1].text == "slow":
            if durability == "async":  # With saves still on their way, this run could win.
                Checkpoints(get_config()).wait()
            gate()

    def run(text):
        steps = [wait, lambda s: {"notes": [s["messages"][-1].text]}, seen.append]
        subgraph = line(True, *steps, notes=Annotated[list, operators.add])
        return say(line(new_saver(), subgraph), text, durability=durability)

    run("one")
    with held_at(gate, lambda: run("slow")) as loser:
        run("winner")
    run("next")

    assert isinstance(loser.exception(), ConflictError)
    assert seen[-1]["notes"] == ["one", "winner", "next"]


def test_an_edit_that_a_waiting_subgraph_would_undo_is_refused(saver, checkpoints):
    say(line(saver, line(True, reply, lambda state: interrupt("May I?"))), "Hi")

    with pytest.raises(ConflictError, match="Edit its latest checkpoint instead"):
        checkpoints.fork(checkpoints.latest("t1").id, messages=[{"index": 0, "content": "Hello"}])


@pytest.mark.parametrize("act", ["prune", "edit"])
def test_a_copied_checkpoint_keeps_a_delta_channels_history(saver, checkpoints, act):
    graph = line(saver, channel="delta")
    say(graph, "Hi")
    if act == "prune":
        saver.prune(["t1"])
    else:
        checkpoints.fork(checkpoints.latest("t1").id, messages=[{"index": 0, "content": "Hello"}])

    graph.update_state(on(), None, as_node="__copy__")

    assert held(graph) == ["Hi" if act == "prune" else "Hello", "Reply 1"]


def test_the_subject_may_come_from_the_runs_context(saver, client):
    @dataclass
    class Context:
        user_id: str

    graph = chat(saver, context_schema=Context)

    say(graph, "Hi", {"configurable": {"thread_id": "t1"}}, context=Context("carol"))

    assert [thread.subject_id for thread in client.threads.list()] == ["carol"]


def test_plain_state_does_not_take_over_a_graphs_thread(saver, checkpoints):
    say(chat(saver), "Hi")

    with pytest.raises(ConflictError, match="LangGraph's"):
        checkpoints.put("t1", {}, parent_checkpoint_id=checkpoints.latest("t1").checkpoint_id)


def test_a_checkpoint_adds_a_limited_number_of_messages(checkpoints, client):
    said = [{"role": "user", "content": "a"}] * (limits.MESSAGES_PER_CHECKPOINT + 1)

    with pytest.raises(InvalidError, match="20,000 messages at most"):
        checkpoints.put("t1", {"messages": said})

    assert list(client.threads.list()) == []
