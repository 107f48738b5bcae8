"""Pruning and deleting runs free space, and change nothing that is kept."""

import pytest
from langgraph.types import Command, interrupt

from tests import canary
from tests.canary import CANARY
from tests.cast import run_jobs
from tests.checkpoints.graphs import Gate, held_at, line, reply
from tests.checkpoints.scripted import held, histories, on, say, texts, transcript

DRAFT = f"{CANARY} " * 20


def test_a_pruned_thread_keeps_its_conversation_and_goes_on(new_saver, agent, channel):
    graph, expected = line(new_saver(), channel=channel), []
    # The turns fall before and after the delta channel's snapshot.
    for turn, durability in enumerate(["exit", "sync", "async", "exit"]):
        expected += [f"Turn {turn}", f"Reply {2 * turn + 1}"]
        assert say(graph, f"Turn {turn}", durability=durability) == expected
        new_saver().prune(["t1"])

    assert histories(line(new_saver(), channel=channel)) == [expected]
    assert transcript(agent) == expected


@pytest.mark.parametrize("run", ["r0", "r1"])
def test_deleting_an_earlier_run_keeps_what_later_ones_hold(saver, new_saver, channel, run):
    graph = line(saver, channel=channel)
    for turn in range(3):
        said = say(graph, f"Turn {turn}", on(run_id=f"r{turn}"))
    kept = [s.values for s in graph.get_state_history(on()) if s.metadata["run_id"] != run]

    saver.delete_for_runs([run])

    fresh = line(new_saver(), channel=channel)
    assert [state.values for state in fresh.get_state_history(on())] == kept
    assert held(fresh) == said


def test_deleting_the_last_run_takes_the_thread_back(saver, channel, durability):
    graph = line(saver, channel=channel)
    for run in ("First", "Second"):
        say(graph, run, on(run_id=run), durability=durability)

    saver.delete_for_runs(["Second"])

    assert held(graph) == ["First", "Reply 1"]
    say(graph, "Third", durability=durability)
    assert held(graph) == ["First", "Reply 1", "Third", "Reply 3"]


@pytest.mark.parametrize(("how", "names"), [("prune", ["t1"]), ("delete_for_runs", ["r1", "r2"])])
def test_pieces_that_nothing_needs_are_freed_and_can_be_sent_again(saver, new_saver, how, names):
    graph = line(saver, draft=str)
    for run, draft in [("r1", DRAFT), ("r2", "Short"), ("r3", "Short")]:
        graph.invoke({"draft": draft}, on(run_id=run))
    assert canary.in_tables() == {"checkpoints_piece.body"}

    getattr(new_saver(), how)(names)

    assert canary.in_tables() == set()
    graph.invoke({"draft": DRAFT}, on())
    assert line(new_saver(), draft=str).get_state(on()).values["draft"] == DRAFT


def test_deleting_all_checkpoints_keeps_the_transcript_and_the_memory(saver, agent):
    say(line(saver), "I live in Kazan")
    run_jobs()

    saver.prune(["t1"], strategy="delete")

    assert saver.get_tuple(on()) is None
    assert (transcript(agent)[0], agent.profile()) == ("I live in Kazan", {"home": "Kazan"})
    assert say(line(saver), "Anew") == ["Anew", "Reply 1"]


def test_a_thread_that_waits_in_a_subgraph_resumes_after_a_prune_and_a_copy(new_saver, channel):
    def graph():
        inner = line(None, reply, lambda state: interrupt("Go on?"), channel=channel)
        return line(new_saver(), inner, channel=channel)

    say(graph(), "Hello")
    new_saver().prune(["t1"])
    new_saver().copy_thread("t1", "t2")

    state = graph().invoke(Command(resume={"messages": [("user", "Yes")]}), on("t2"))

    assert texts(state) == ["Hello", "Reply 1", "Yes"]
    assert graph().get_state(on("t1")).next == ("n0",)


def test_a_run_survives_a_prune_in_its_middle(saver, new_saver, channel, durability):
    say(line(saver, channel=channel), "Before")
    gate = Gate()
    graph = line(saver, reply, gate, reply, channel=channel)

    with held_at(gate, lambda: say(graph, "During", durability=durability)) as run:
        new_saver().prune(["t1"])

    expected = ["Before", "Reply 1", "During", "Reply 3", "Reply 4"]
    assert run.result() == held(line(new_saver(), channel=channel)) == expected


def test_a_copys_messages_are_not_consolidated_again(saver, agent):
    say(line(saver), "I live in Kazan")

    saver.copy_thread("t1", "t2")
    say(line(saver), "Hello", on("t2"))
    run_jobs()

    (memory,) = agent.get("memories/")["results"]
    assert [evidence["thread_id"] for evidence in memory["evidence"]] == ["t1"]


def test_a_slip_in_the_arguments_deletes_nothing(saver):
    say(line(saver), "Hello", on("t"))

    with pytest.raises(TypeError, match="list"):
        saver.prune("t1")
    with pytest.raises(ValueError, match="keep_latest"):
        saver.prune(["t"], strategy="latest")
    saver.delete_for_runs([])

    assert len(list(saver.list(on("t")))) == 3
