"""What the model is told, whose it is, and what is left behind."""

import re
from contextlib import ExitStack
from dataclasses import dataclass

import httpx
import pytest
from langchain.agents.structured_output import ToolStrategy
from langchain_core.messages import AIMessage, HumanMessage
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from memoryadmin_client import AuthenticationError, BudgetTooSmallError, ConflictError, NetworkError
from memoryadmin_client.langchain import GuardMiddleware, MemoryMiddleware
from pydantic import BaseModel, Field

from tests.cast import run_jobs
from tests.checkpoints.scripted import Scripted, histories, on, texts, transcript
from tests.guard.rig import broken, down
from tests.middleware.rig import assert_valid, calling

WHERE = "Where do I live?"


@tool
def look() -> str:
    """Look out of the window."""
    return "It rains"


def calls_once(message):
    return lambda messages: message if messages[-1].type == "human" else "Done"


def test_the_model_is_told_what_is_remembered_and_the_thread_is_not(either, saver, agent):
    agent.home("Kazan")
    agent.home("Perm", subject_id="bob")
    either.build(agent={"checkpointer": saver, "system_prompt": "Be brief."})

    either.run(WHERE)

    system, request = either.seen
    assert (system.text.startswith("Be brief.\n\n"), request.text) == (True, WHERE)
    assert ("Kazan" in system.text, "Perm" in either.told) == (True, False)
    assert transcript(agent) == [WHERE, "Noted."]
    assert {text for state in histories(either.graph) for text in state} == {WHERE, "Noted."}
    assert either.contexts[0].messages[0]["content"] == system.text


@pytest.mark.parametrize("another", [None, InMemorySaver()], ids=["stored", "not stored"])
def test_a_fact_from_outside_the_window_is_still_supplied(assistant, saver, another):
    assistant.build(max_turns=1, agent={"checkpointer": another or saver})
    assistant.run(["The code of my locker is 4711.", AIMessage("Right."), "Nice weather."])

    state = assistant.run("What is the code of my locker?")

    assert [message.text for message in assistant.spoken] == texts(state)[2:-1]
    assert "4711" in assistant.seen[0].text


def test_the_long_arguments_of_the_turn_before_are_abridged(assistant):
    wrote = calling("c1", args={"essay": "Parrots talk. " * 1_000})

    assistant.build(budget_tokens=600).run(["Write an essay", wrote, "Now give it a title"])

    [call] = assistant.spoken[1].tool_calls
    assert (call["id"], list(call["args"])) == ("c1", ["excerpt"])
    assert 50 < assistant.told.count("Parrots") < 200
    assert_valid(assistant.seen)


@pytest.mark.parametrize("checkpointer", [None, InMemorySaver()], ids=["none", "another"])
def test_with_no_user_nobodys_memory_is_recalled(assistant, client, agent, checkpointer, caplog):
    agent.home("Kazan")
    client.messages.add("t1", [{"role": "user", "content": "I live in Kazan."}], subject_id="ann")
    client.tasks.create("move", subject_id="ann", goal="Leave Kazan")
    client.memories.create("Offices close at six", key="hours", value="six", subject_id=None)
    assistant.build(agent={"checkpointer": checkpointer})

    assistant.run(WHERE, on(user_id=None, task_id="move"))
    assert ("Kazan" in assistant.told, "six" in assistant.told) == (False, True)
    assert "task is left out" in caplog.text

    assistant.run(WHERE, on(task_id="move"))
    assert ("Lives in Kazan" in assistant.told, "Leave Kazan" in assistant.told) == (True, True)
    with pytest.raises(ConflictError):
        assistant.run(WHERE, on(user_id="bob"))


def test_a_thread_that_the_saver_keeps_has_its_subject_in_later_runs(assistant, saver, agent):
    agent.home("Kazan")
    assistant.build(agent={"checkpointer": saver}).run("Hello")

    assistant.run(WHERE, on(user_id=None))
    assert "Kazan" in assistant.told
    assistant.run(WHERE, on("t2", user_id=None))
    assert "Kazan" not in assistant.told


def test_the_subject_may_come_from_the_runs_context(either, agent):
    @dataclass
    class Visit:
        customer: str

    agent.home("Kazan")
    either.build(subject_key="customer", agent={"context_schema": Visit})

    either.run(WHERE, {}, context=Visit("ann"))

    assert ("Kazan" in either.told, either.contexts[0].thread_id) == (True, None)


@pytest.mark.parametrize("fate", ["correct", "retract", "erase"])
def test_an_old_message_does_not_bring_its_fact_back(assistant, client, agent, fate):
    said = {"id": "6f1c2a9e-0000-4000-8000-000000000001", "role": "user", "content": "I'm in Kazan"}
    client.messages.add("t1", [said], subject_id="ann", consolidate=False)
    home = agent.home("Kazan", evidence_ref=f"t1/{said['id']}")
    if fate == "erase":
        client.erasures.create(thread_id="t1", message_id=said["id"])
        run_jobs()
    else:
        changes = {"statement": "Lives in Perm", "value": "Perm"} if fate == "correct" else {}
        agent.act(fate, home, **changes)
    parts = [{"type": "text", "text": said["content"]}, {"type": "image", "url": "http://a.test/k"}]

    assistant.run([HumanMessage(parts, id=said["id"]), AIMessage("Right."), WHERE])

    old = assistant.spoken[0]
    if fate == "correct":
        words, note, image = old.content
        assert ([words, image], "Perm" in note["text"]) == (parts, True)
        assert "not shown" not in note["text"]
    else:
        assert ("Kazan" in assistant.told, "a.test" in assistant.told) == (False, False)


def test_a_fact_drawn_from_the_savers_thread_is_marked_there_once_replaced(assistant, saver, agent):
    assistant.build(agent={"checkpointer": saver}).run("I live in Kazan.")
    run_jobs()
    [home] = agent.get("memories/", key="home")["results"]
    agent.act(
        "supersede", home, statement="Lives in Perm", value="Perm", evidence_kind="tool_result"
    )

    state = assistant.run(WHERE)

    words, _, note = assistant.spoken[0].text.partition("\n\n")
    assert (words, texts(state)[0], "Perm" in note) == ("I live in Kazan.", words, True)


def test_a_withheld_answer_takes_its_reasoning_and_arguments_with_it(assistant, client, agent):
    said = {"id": "a1", "role": "assistant", "content": "So you live in Kazan."}
    client.messages.add("t1", [said], subject_id="ann")
    agent.act("retract", agent.home("Kazan", evidence_ref="t1/a1"))
    parts = [{"type": "thinking", "thinking": "Kazan, then"}, said["content"]]

    assistant.run(["Hello", calling("c1", content=parts, args={"city": "Kazan"}, id="a1"), WHERE])

    assert ("Kazan" in assistant.told, "withheld" in assistant.spoken[1].text) == (False, True)
    assert_valid(assistant.seen)


def test_the_program_learns_the_contexts_id_and_can_give_feedback(assistant, client, agent):
    home = agent.home("Kazan")
    state = assistant.run(WHERE)
    [context] = assistant.contexts

    client.contexts.feedback(context.id, memory_id=home["id"], verdict="wrong")

    assert (agent.read(home)["status"], context.id in repr(state)) == ("disputed", False)


def test_it_works_beside_the_guard_with_parallel_calls(either, client, saver, agent):
    agent.home("Kazan")
    either.model.reply = calls_once(calling("c1", "c2"))
    guard = GuardMiddleware([look], client=client, refuse_similar=False)
    either.build([look], after=[guard], agent={"checkpointer": saver})

    state = either.run(WHERE, on(task_id="not stored"))

    assert texts(state) == [WHERE, "", "It rains", "It rains", "Done"]
    assert (either.spoken, "Kazan" in either.told) == (state["messages"][:-1], True)
    assert [operation.outcome for operation in client.operations.list()] == ["succeeded"] * 2


class Address(BaseModel):
    city: str = Field(description="Where the user lives. " * 40)


@pytest.mark.parametrize("wanted", [Address, ToolStrategy(Address)], ids=["schema", "strategy"])
def test_structured_output_works_and_its_schema_is_counted(assistant, wanted):
    assistant.model.reply = lambda messages: calling("c1", name="Address", args={"city": "Kazan"})
    assistant.build(agent={"response_format": wanted, "checkpointer": InMemorySaver()}).run(WHERE)

    state = assistant.run("Again?")

    assert state["structured_response"] == Address(city="Kazan")
    assert assistant.spoken == state["messages"][:4]
    assert 200 < assistant.contexts[-1].reserve_tokens < 500


def test_tool_schemas_count_and_a_budget_that_is_too_small_says_so(assistant):
    wordy = tool("wordy", description="Use it with care. " * 200)(lambda: "")
    assistant.build([wordy, {"type": "web_search"}], reserve_tokens=100).run(WHERE)
    assert 1_100 < assistant.contexts[0].reserve_tokens < 1_500

    assistant.build([wordy], budget_tokens=1_000, on_unavailable="continue")
    with pytest.raises(BudgetTooSmallError, match=r"need \d+ tokens.* added \d+ to the reserve"):
        assistant.run(WHERE)
    assert len(assistant.model.seen) == 1


def test_without_the_server_the_run_fails_before_the_model_and_can_go_on(either, line):
    either.build(agent={"checkpointer": InMemorySaver()})
    line.plan("contexts", down)

    with pytest.raises(NetworkError):
        either.run(WHERE)

    assert either.model.seen == []
    assert texts(either.graph.invoke(None, on())) == [WHERE, "Noted."]


@pytest.mark.parametrize("fault", [down, broken])
def test_a_program_may_choose_to_go_on_without_memory(assistant, line, fault, caplog):
    assistant.build(on_unavailable="continue", agent={"system_prompt": "Be brief."})
    line.plan("contexts", fault, lambda send: httpx.Response(401))

    assistant.run(WHERE)

    assert (assistant.model.last_seen, assistant.contexts) == (["Be brief.", WHERE], [])
    assert [r.levelname for r in caplog.records if "no memory" in r.message] == ["WARNING"]
    with pytest.raises(AuthenticationError):
        assistant.run(WHERE)


async def later(context): ...


@pytest.mark.parametrize(
    "options", [{"budget": 1}, {"on_unavailable": "skip"}, {"on_context": later}, {"client": "url"}]
)
def test_a_mistaken_option_shows_where_the_agent_is_made(options):
    with pytest.raises((TypeError, ValueError), match=next(iter(options))):
        MemoryMiddleware(**options)


def test_the_manuals_examples_run(live_server, agent, pytestconfig, monkeypatch, capsys):
    monkeypatch.setenv("MEMORYADMIN_URL", live_server.url)
    monkeypatch.setenv("MEMORYADMIN_API_KEY", agent.secret)
    agent.home("Kazan", subject_id="alice")
    text = (pytestconfig.rootpath / "docs/middleware.md").read_text()
    model = Scripted(reply=lambda seen: "In Kazan." if "Kazan" in seen[0].text else "No idea.")
    names = {"__name__": __name__, "model": model, "tools": []}

    with ExitStack() as opened:
        for example in re.findall(r"```python\n(.*?)```", text, re.DOTALL):
            exec(example, names)
            opened.enter_context(names["memory"].client)
        opened.enter_context(names["saver"])

    assert capsys.readouterr().out.split("\n") == ["In Kazan.", "helpful", ""]
