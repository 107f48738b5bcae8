"""`MemoryAdminSaver` under real graphs: interrupts, subgraphs, time travel and durability."""

import asyncio
import operator
from threading import Event
from typing import Annotated
from uuid import UUID, uuid4

import pytest
from langchain_core.messages import AIMessage, HumanMessage
from langgraph.checkpoint.base import empty_checkpoint
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.types import Command, interrupt
from memoryadmin_client.errors import ConflictError, InvalidError

from tests.checkpoints.graphs import line, reply, schema, wait_for
from tests.checkpoints.scripted import Scripted, chat, held, on, say, texts, transcript


def ask(state):
    return {"messages": [AIMessage(f"You chose {interrupt('Which one?')}")]}


def test_a_turn_is_there_for_the_next_process(new_saver, agent, channel, durability):
    expected = []
    for turn in range(4):  # past the delta channel's first snapshot
        expected += [f"Turn {turn}", f"Reply {2 * turn + 1}"]
        graph = line(new_saver(), channel=channel)
        assert say(graph, f"Turn {turn}", durability=durability) == expected

    assert held(line(new_saver(), channel=channel)) == expected
    assert transcript(agent) == expected


def test_one_saver_serves_several_event_loops_and_many_threads_at_once(saver):
    graph = chat(saver)

    async def turns(text):
        said = [({"messages": [("user", f"{text} {n}")]}, on(f"t{n}")) for n in range(4)]
        return await asyncio.gather(*(graph.ainvoke(*arguments) for arguments in said))

    asyncio.run(turns("First"))

    assert [texts(state) for state in asyncio.run(turns("Second"))] == [
        [f"First {n}", "Reply 1", f"Second {n}", "Reply 3"] for n in range(4)
    ]


def test_an_interrupt_in_a_subgraph_resumes_without_redoing_its_steps(new_saver, durability):
    runs = []

    def graph():
        return line(new_saver(), line(None, lambda state: runs.append(1), ask))

    say(graph(), "Choose", durability=durability)
    (task,) = graph().get_state(on(), subgraphs=True).tasks
    assert ([each.value for each in task.interrupts], task.state.next) == (["Which one?"], ("n1",))

    resumed = graph().invoke(Command(resume="red"), on(), durability=durability)

    assert texts(resumed) == ["Choose", "You chose red"]
    assert runs == [1]


def test_a_node_that_finished_beside_one_that_failed_does_not_run_again(new_saver):
    runs, stored = [], Event()

    def steady(state):
        runs.append("steady")
        return {"log": ["steady"]}

    def flaky(state):
        wait_for(stored)
        runs.append("flaky")
        if runs.count("flaky") == 1:
            raise TimeoutError
        return {"log": ["flaky"]}

    builder = StateGraph(schema(log=Annotated[list, operator.add]))
    for node in (steady, flaky):
        builder.add_node(node).add_edge(START, node.__name__)
    with pytest.raises(TimeoutError):  # noqa: PT012
        for _ in builder.compile(new_saver()).stream({"log": []}, on(), stream_mode="updates"):
            stored.set()

    assert builder.compile(new_saver()).invoke(None, on())["log"] == ["flaky", "steady"]
    assert runs == ["steady", "flaky", "flaky"]


def test_a_fork_at_a_and_then_d_leaves_a_b_c_as_it_was(new_saver, channel, durability):
    graph, ends = line(new_saver(), lambda state: None, channel=channel), {}
    for text in "ABC":
        say(graph, text, durability=durability)
        ends[text] = graph.get_state(on()).config

    assert say(graph, "D", ends["A"], durability=durability) == ["A", "D"]

    fresh = line(new_saver(), lambda state: None, channel=channel)
    assert held(fresh) == ["A", "D"]
    assert held(fresh, ends["C"]) == ["A", "B", "C"]


def test_history_can_be_filtered_and_is_read_across_pages(saver, new_saver):
    say(line(saver, *[lambda state: None] * 104), "Go", on() | {"metadata": {"team": {"a": 1}}})
    say(line(saver), "Again", on() | {"metadata": {"team": "b"}})
    graph = line(new_saver())

    def steps(**options):
        return [state.metadata["step"] for state in graph.get_state_history(on(), **options)]

    assert steps() == list(range(107, -2, -1))
    assert steps(filter={"source": "input"}) == [105, -1]
    assert steps(filter={"team": "b"}, before=graph.get_state(on()).config, limit=1) == [106]


def test_metadata_comes_back_as_json(saver):
    given = {"pair": (1, 2), "id": UUID(int=0), "text": "a\ud83d", "ratio": float("nan")}

    saver.put(on(), empty_checkpoint(), given, {})

    assert saver.get_tuple(on()).metadata == {
        "pair": [1, 2],
        "id": str(UUID(int=0)),
        "text": "a\ufffd",
        "ratio": "NaN",
        "user_id": "ann",
    }


@pytest.mark.parametrize("config", [{"configurable": {"user_id": "ann"}}, on(None), on("")])
def test_a_missing_thread_id_is_explained(saver, config):
    model = Scripted()

    with pytest.raises(ValueError, match="thread_id"):
        say(chat(saver, model), "Hello", config)

    assert model.seen == []


def test_a_4000_character_thread_id_is_refused_with_the_limit(saver):
    with pytest.raises(InvalidError, match=r"thread_id.*512"):
        say(line(saver), "Hello", on("x" * 4_000))


def test_thread_ids_of_any_form_stay_apart(saver):
    graph, threads = line(saver), [0, uuid4(), "a/b?c", "a_b?c", "%", "Я" * 512]
    for thread in threads:
        say(graph, repr(thread), on(thread))

    assert [held(graph, on(thread))[::2] for thread in threads] == [[repr(t)] for t in threads]


def test_another_users_run_is_stopped_before_the_model_reads_the_thread(saver):
    say(chat(saver), "My secret")
    model = Scripted()

    with pytest.raises(ConflictError, match="subject_differs"):
        say(chat(saver, model), "What was it?", on(user_id="bob"))

    assert model.seen == []


def test_a_saver_with_no_room_to_remember_still_works(new_saver, channel):
    graph = line(new_saver(cache_bytes=0), reply, reply, channel=channel)
    long = ["First " * 50, "Second " * 50]

    for text in long:
        say(graph, text, on("t1"))
        say(graph, "Other " * 50, on("t2"))

    assert held(graph)[::3] == long


def test_a_message_that_a_node_changes_in_place_is_stored_as_changed(new_saver):
    def shout(state):
        state["messages"][0].content = state["messages"][0].content.upper()
        return {"messages": state["messages"][:1]}

    say(line(new_saver(), reply, shout), "quiet " * 50, durability="sync")

    assert held(line(new_saver()))[0] == "QUIET " * 50


def test_a_thread_from_another_saver_can_be_put_in_any_order_and_goes_on(saver):
    source = InMemorySaver()
    for text in ("One", "Two"):
        line(source).invoke({"messages": [HumanMessage(text)]}, on())

    for each in source.list(on()):  # newest first
        versions = each.checkpoint["channel_versions"]
        parent = on(**(each.parent_config or on())["configurable"])
        saver.put(parent, each.checkpoint, each.metadata, versions)

    assert say(line(saver), "Three")[::2] == ["One", "Two", "Three"]


def test_a_plain_thread_is_not_taken_for_langgraphs(saver, checkpoints):
    checkpoints.put("t1", {"step": 1}, subject_id="ann")

    with pytest.raises(ValueError, match="plain JSON"):
        say(line(saver), "Hello")
