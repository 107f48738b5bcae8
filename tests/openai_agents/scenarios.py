"""Run by test_session.py in a process of their own, where `agents` is OpenAI's SDK."""

import asyncio
import os
import random
import re
import sys
import traceback
from pathlib import Path

from agents.testing import ScriptedModel, assistant_message, function_call
from memoryadmin_client import Client, errors
from memoryadmin_client.openai_agents import MemoryAdminSession
from openai.types.responses import ResponseReasoningItem

from agents import Agent, Runner, Session, SessionSettings, SQLiteSession, function_tool

client = Client()
desk = Client(api_key=os.environ["OPERATOR_KEY"])
CANARY = os.environ["CANARY"]

ODD_ITEMS = [
    {"role": "developer", "content": "Be brief."},
    {"role": "user", "content": "a\x00b \ud83d «ё» [erased]"},
    {"role": "user", "content": [{"type": "input_image", "image_url": "data:image/png;base64,AA"}]},
    {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "c2ln"},
    {"type": "web_search_call", "id": "ws_1", "status": "completed", "action": {"query": "q"}},
    {"role": "assistant", "id": "m", "content": [{"type": "refusal", "refusal": "No."}]},
    {"type": "custom_tool_call", "call_id": "c1", "name": "sql", "input": "SELECT 1"},
    {"type": "custom_tool_call_output", "call_id": "c1", "output": [{"type": "input_file"}]},
    {"type": "function_call", "call_id": "c2", "name": "f", "arguments": "{not json"},
    {"type": "function_call_output", "call_id": "c2", "output": ""},
    {"type": "not_invented_yet", "z": 1.0, "a": [None, 2**70]},
    {"id": "msg_1"},
]


def session(name, **options):
    return MemoryAdminSession(name, client=client, **{"subject_id": "ann", **options})


@function_tool
def look(place: str) -> str:
    return f"Nothing in the {place}"


def assistant(*steps, tools=(look,)):
    return Agent(name="Assistant", model=ScriptedModel(steps), tools=list(tools))


def answer(text):
    return [assistant_message(text, item_id=f"msg_{random.getrandbits(64)}")]


def thinking_and_looking(place):
    summary = [{"type": "summary_text", "text": f"Try the {place}"}]
    thought = ResponseReasoningItem(id="rs_1", type="reasoning", summary=summary)
    return [thought, function_call("look", {"place": place}, call_id="call_1")]


def said(thread):
    return list(client.messages.list(thread_id=thread))


def user(text):
    return {"role": "user", "content": text}


async def refusal(awaitable):
    try:
        await awaitable
    except (errors.MemoryAdminError, TypeError) as error:
        return error
    raise AssertionError("It was not refused.")


async def test_another_process_goes_on_with_exactly_the_same_items():
    agent = assistant(thinking_and_looking("shed"), answer("All well."), answer("Good."))

    first = await Runner.run(agent, "I live in Perm.", session=session("talk"))
    second = Runner.run_streamed(agent, "Thanks", session=session("talk"))
    async for _ in second.stream_events():
        pass

    assert isinstance(session("talk"), Session)
    assert agent.model.calls[-1].input == [*first.to_input_list(), user("Thanks")]
    assert await session("talk").get_items() == second.to_input_list()
    roles = [message.role for message in said("talk")]
    assert roles == ["user", "assistant", "tool", "assistant", "user", "assistant"]


async def test_random_acts_end_as_in_the_sdks_own_session():
    rng, settings = random.Random(1), SessionSettings(limit=5)
    ours = session("random", session_settings=settings, consolidate=False)
    theirs = SQLiteSession("random", session_settings=settings)
    acts = [("add_items", ODD_ITEMS), ("get_items", 100), ("clear_session",), ("pop_item",)]
    for _ in range(8):
        acts += [("add_items", rng.choices(ODD_ITEMS, k=rng.randint(0, 5)))]
        acts += [("pop_item",)] * rng.randint(0, 2) + [("get_items", rng.choice([None, 0, 2, 100]))]

    for name, *arguments in acts:
        got, expected = [await getattr(one, name)(*arguments) for one in (ours, theirs)]
        assert repr(got) == repr(expected), (name, arguments)
    theirs.close()


async def test_runs_at_once_lose_no_item():
    shared = session("busy")
    sessions = [shared, shared, session("busy"), session("busy")]

    await asyncio.gather(
        *(
            Runner.run(assistant(answer(f"A{n}")), f"Q{n}", session=one)
            for n, one in enumerate(sessions)
        )
    )

    texts = [message.content for message in said("busy")]
    assert sorted(texts) == [f"{kind}{n}" for kind in "AQ" for n in range(4)]
    popped = await asyncio.gather(*(session("busy").pop_item() for _ in range(2)))
    assert popped[0] != popped[1]
    assert len(await shared.get_items()) == 6


async def test_popping_and_clearing_erase_nothing_and_what_is_put_back_is_not_said_twice():
    one = session("kept")
    await one.add_items([user("One"), user("Two")])

    await one.add_items([await one.pop_item()])
    await one.clear_session()
    await one.add_items([user("Two"), user("Three")])
    await one.clear_session()
    assert await one.get_items() == []
    await one.add_items([user("Three")])

    assert [message.content for message in said("kept")] == ["One", "Two", "Three", "Three"]


async def test_an_erased_item_does_not_come_back():
    one = session("secret")
    agent = assistant(thinking_and_looking(CANARY), answer("Seen."), answer("Still here."))
    await Runner.run(agent, f"It is {CANARY}", session=one)
    click = {"type": "computer_call", "call_id": "c9", "action": {"type": "type", "text": CANARY}}
    screen = {"type": "computer_call_output", "call_id": "c9", "output": {"type": "screenshot"}}
    await one.add_items([user("Type it"), click, screen])

    for message in said("secret"):
        if CANARY in message.model_dump_json():
            client.erasures.create(thread_id="secret", message_id=message.id)
    await one.add_items([user("From a run that was under way")])
    await Runner.run(agent, "Go on", session=one)

    given = agent.model.calls[-1].input
    assert CANARY not in repr(given)
    linked = [(item["type"], item["call_id"]) for item in given if "call_id" in item]
    kinds = ("function_call", "function_call_output")
    assert linked == [(kind, id) for id in ("call_1", "c9") for kind in kinds]


async def test_a_run_on_an_erased_thread_ends_and_the_next_starts_afresh():
    @function_tool(name_override="look")
    def erase(place: str) -> str:
        client.erasures.create(thread_id="gone")
        return "Done"

    one = session("gone")
    agent = assistant(thinking_and_looking(CANARY), answer(CANARY), tools=[erase])

    assert isinstance(await refusal(Runner.run(agent, CANARY, session=one)), errors.ErasedError)
    await Runner.run(assistant(answer("Hello")), "Afresh", session=one)

    assert [message.content for message in said("gone")] == ["Afresh", "Hello"]


async def test_an_operators_edit_is_what_the_model_reads_next():
    one, picture = session("edited"), {"type": "input_image", "file_id": "file-1"}
    await one.add_items([user([{"type": "input_text", "text": "Old"}, picture])])
    await Runner.run(assistant(thinking_and_looking("shed"), answer("Old")), "Look", session=one)
    first, *_, last = said("edited")

    desk.checkpoints.fork(
        desk.checkpoints.latest("edited").id,
        messages=[{"id": message.id, "content": "New"} for message in (first, last)],
        tool_calls={"call_1": {"place": "attic"}},
    )

    items = await one.get_items()
    assert items[0] == user([{"type": "input_text", "text": "New"}, picture])
    assert items[-3]["arguments"] == '{"place": "attic"}'
    assert items[-1] == {"role": "assistant", "content": "New"}


async def test_it_takes_over_no_thread_of_another_subject_or_framework():
    client.checkpoints.put("job", {"step": 1}, subject_id="ann")
    await session("anns").add_items([user("Mine")])

    assert (await refusal(session("job").add_items([user("Hi")]))).code == "other_framework"
    assert (await refusal(session("anns", subject_id="bob").get_items())).code == "subject_differs"
    assert "list of dicts" in str(await refusal(session("anns").add_items(["Hi"])))
    assert await session("anns").get_items() == [user("Mine")]


def run_the_manual():
    model = ScriptedModel([answer("Noted."), answer("In Kazan.")])
    names = {"model": model}
    for example in re.findall(r"```python\n(.*?)```", Path(os.environ["PAGE"]).read_text(), re.S):
        exec(compile(example, os.environ["PAGE"], "exec"), names)
    assert model.calls[-1].input[0] == user("I live in Kazan.")
    assert said("session-1") == []


if __name__ == "__main__":
    run_the_manual()
    failures = 0
    for name, scenario in list(globals().items()):
        if name.startswith("test_"):
            try:
                asyncio.run(scenario())
            except Exception:
                traceback.print_exc()
                failures += 1
    sys.exit(failures)
