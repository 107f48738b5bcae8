"""Two runs from one head: one of them gets a conflict, and no turn vanishes."""

import pytest
from langchain_core.messages import AIMessage
from langgraph.types import Command, interrupt
from memoryadmin_client.errors import ConflictError

from tests.cast import at_once
from tests.checkpoints.graphs import Gate, held_at, line, reply
from tests.checkpoints.scripted import held, on, say, texts, transcript


def pause_after_reading(saver):
    """Holds the saver's next run between reading the thread and its first write."""
    gate, read = Gate(), saver.get_tuple

    def read_and_pause(config):
        found = read(config)
        gate()
        return found

    saver.get_tuple = read_and_pause
    return gate


@pytest.mark.parametrize("earlier", [[], ["Before", "Reply 1"]], ids=["new thread", "old thread"])
def test_the_second_of_two_runs_conflicts_and_can_try_again(
    new_saver, agent, channel, durability, earlier
):
    slow, quick = (line(new_saver(), channel=channel) for _ in range(2))
    if earlier:
        say(quick, earlier[0])
    gate = pause_after_reading(slow.checkpointer)

    with held_at(gate, lambda: say(slow, "Slow", durability=durability)) as run:
        won = say(quick, "Quick", durability=durability)

    with pytest.raises(ConflictError, match="thread_moved_on"):
        run.result()
    assert won[:-1] == [*earlier, "Quick"]
    assert held(line(new_saver(), channel=channel)) == transcript(agent) == won
    assert say(slow, "Slow", durability=durability)[:-1] == [*won, "Slow"]


def test_two_runs_that_share_a_saver_conflict_too(saver, durability):
    graph = line(saver)
    say(graph, "Before")

    with held_at(
        pause_after_reading(saver), lambda: say(graph, "Slow", durability=durability)
    ) as run:
        say(graph, "Quick", durability=durability)

    assert isinstance(run.exception(), ConflictError)
    assert held(graph)[::2] == ["Before", "Quick"]


def test_of_two_answers_to_one_interrupt_the_first_stands(new_saver, channel, durability):
    def graph():
        def ask(state):
            return {"messages": [AIMessage(interrupt("Approve?"))]}

        return line(new_saver(), ask, channel=channel)

    def answer(graph, text):
        return texts(graph.invoke(Command(resume=text), on(), durability=durability))

    say(slow := graph(), "Pay")

    with held_at(pause_after_reading(slow.checkpointer), lambda: answer(slow, "No")) as run:
        assert answer(graph(), "Yes") == ["Pay", "Yes"]

    assert isinstance(run.exception(), ConflictError)
    assert held(graph()) == ["Pay", "Yes"]


def test_a_run_that_is_overtaken_midway_adds_nothing_more(new_saver, channel):
    gate = Gate()

    def slow_reply(state):
        gate()
        return {"messages": [AIMessage(f"About {state['messages'][-1].text}")]}

    slow, quick = (line(new_saver(), slow_reply, channel=channel) for _ in range(2))

    with held_at(gate, lambda: say(slow, "Slow", durability="sync")) as run:
        assert say(quick, "Quick") == ["Slow", "Quick", "About Quick"]

    assert isinstance(run.exception(), ConflictError)
    assert held(line(new_saver(), channel=channel)) == ["Slow", "Quick", "About Quick"]


def test_an_edit_during_a_run_is_not_overwritten(saver, checkpoints, channel):
    gate = Gate()
    graph = line(saver, gate, reply, channel=channel)

    with held_at(gate, lambda: say(graph, "Typo", durability="sync")) as run:
        (message,) = graph.get_state(on()).values["messages"]
        edit = {"id": message.id, "content": "Fixed"}
        checkpoints.fork(checkpoints.latest("t1").id, messages=[edit])

    assert isinstance(run.exception(), ConflictError)
    assert held(graph) == ["Fixed"]


def test_an_update_that_a_run_has_overtaken_conflicts(new_saver, channel):
    slow, quick = (line(new_saver(), channel=channel) for _ in range(2))
    say(quick, "Before")
    gate = pause_after_reading(slow.checkpointer)

    with held_at(gate, lambda: slow.update_state(on(), {"messages": [("user", "Note")]})) as run:
        won = say(quick, "Quick")

    assert isinstance(run.exception(), ConflictError)
    assert held(line(new_saver(), channel=channel)) == won


def test_of_simultaneous_first_checkpoints_one_is_stored(transactional_db, agent):
    def put(n):
        return lambda: agent.send("POST", "checkpoints/", {"thread_id": "t1", "state": {"n": n}})

    statuses = [response.status_code for response in at_once(*map(put, range(5)))]

    assert sorted(statuses) == [201, 409, 409, 409, 409]
    assert agent.get("checkpoints/latest/", thread_id="t1")["state"] == {"n": statuses.index(201)}
