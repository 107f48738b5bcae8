import asyncio
import json
import random
from dataclasses import replace

import pytest
from django.utils.html import strip_tags
from memoryadmin_client.errors import ConflictError
from pydantic_ai import Agent, BinaryContent, Conversation, ModelRetry, Tool, ToolReturn, UserError
from pydantic_ai.conversation import ConversationTypeAdapter
from pydantic_ai.conversation_store import ConversationConflict, InMemoryConversationStore
from pydantic_ai.messages import ModelRequest, ModelResponse, TextPart, ThinkingPart
from pydantic_ai.ui.vercel_ai import VercelAIAdapter

from tests import canary
from tests.canary import CANARY
from tests.cast import run_jobs
from tests.memory.seeds import seeds
from tests.pydantic_ai_extra.rig import Script, assistant, call, turn, words
from tests.visitors import with_account

PICTURE = BinaryContent(b"\x89PNG\x00\xff", media_type="image/png")
ACTS = ["say", "say", "say", "cut", "branch", "return", "fork", "title"]


def look(place: str):
    return ToolReturn({"place": place, "found": 1.0}, content=["I live in Omsk.", PICTURE])


def refund(amount: int, reason: str = "") -> str:
    return f"Refunded {amount}"


def clerk(*replies):
    return assistant(*replies, tools=[look, Tool(refund, requires_approval=True)])


def said(client, thread="t1"):
    return list(client.messages.list(thread_id=thread))


def test_a_conversation_comes_back_as_it_was_saved(store, run):
    thought = ThinkingPart("Hm", id="rs_1", signature="c2ln", provider_name="openai")
    first = [thought, "Смотрю", call("look", place="a\x00b"), call("look", place=3)]
    agent = assistant(first, tools=[look], system_prompt="Be brief.", instructions="Be kind.")

    run(turn(store, agent, ["Что это? \x00", PICTURE]))
    result = run(turn(store, agent, "[erased]"))

    loaded = run(store.load("t1"))
    assert loaded == result.conversation
    assert len(loaded.messages) == 6
    assert run(store.load("t1", limit=2)).messages == loaded.messages[-2:]
    assert run(store.load("t1", scope="bob")) is run(store.load("other")) is None


def test_the_transcript_shows_it_and_only_the_users_words_become_facts(store, run, client, acme):
    agent = clerk([ThinkingPart("Private"), call("look", place="shed")], "Draft", "All well.")

    @agent.output_validator
    def insist(output):
        if output == "Draft":
            raise ModelRetry("I live in Tver.")
        return output

    run(turn(store, agent, ["I live in Kazan.", PICTURE]))
    run_jobs()

    assert [message.role for message in said(client)].count("user") == 1
    assert [m.statement for m in client.memories.list(subject_id="ann")] == ["I live in Kazan"]
    [thread] = client.threads.list()
    page = strip_tags(with_account(acme, "reader").read(f"/threads/{thread.id}/"))
    assert [text for text in ("I live in Kazan.", "shed", "All well.") if text not in page] == []


def test_a_prompt_after_structured_output_is_the_users(store, run, client):
    agent = Agent(Script(*[call("final_result", response=n) for n in (1, 2)]), output_type=int)

    for prompt in ("One", "Two"):
        run(turn(store, agent, prompt))

    assert [message.content for message in said(client) if message.role == "user"] == ["One", "Two"]


def test_a_ui_adapter_keeps_its_conversation_here(store, run):
    def chat(id, text):
        message = {"id": id, "role": "user", "parts": [{"type": "text", "text": text}]}
        body = json.dumps({"trigger": "submit-message", "id": "t1", "messages": [message]})
        asked = VercelAIAdapter.build_run_input(body.encode())
        return VercelAIAdapter(clerk(), asked, conversation_store=store, conversation_scope="ann")

    async def converse():
        for adapter in (chat("1", "One"), chat("2", "Two")):
            async for _ in adapter.run_stream():
                pass

    run(converse())

    assert words(run(store.load("t1", scope="ann"))) == ["One", "Noted.", "Two", "Noted."]


def test_a_deferred_call_waits_in_the_inbox_and_resumes_with_an_operators_edit(
    store, run, client, desk
):
    agent = clerk(asked := call("refund", amount=500))
    paused = run(turn(store, agent, "Refund me"))

    assert run(store.load("t1")).deferred_tool_requests == paused.output
    assert len(list(client.threads.list(waiting=True))) == 1
    desk.checkpoints.fork(
        desk.checkpoints.latest("t1").id, tool_calls={asked.tool_call_id: {"amount": 50}}
    )
    [edited] = run(store.load("t1")).deferred_tool_requests.approvals
    run(turn(store, agent, approve=True))

    assert (edited.args_as_dict(), agent.model.told) == ({"amount": 50}, ["Refunded 50"])
    assert run(store.load("t1")).deferred_tool_requests is None
    assert list(client.threads.list(waiting=True)) == []


def test_an_operators_rewording_is_what_the_model_reads_next(store, run, client, desk):
    run(turn(store, clerk([ThinkingPart("Kazan, then"), "Kazan it is."]), ["In Kazan", PICTURE]))
    edits = [{"id": m.id, "content": text} for m, text in zip(said(client), "AB", strict=True)]

    desk.checkpoints.fork(desk.checkpoints.latest("t1").id, messages=edits)

    [prompt], [answer] = (message.parts for message in run(store.load("t1")).messages)
    text, picture = prompt.content
    assert (text, picture.data, answer.content) == ("A", PICTURE.data, "B")


@pytest.mark.parametrize("earlier", [[], ["Hello"]])
def test_runs_at_once_lose_no_turn(store, run, client, earlier):
    agent = clerk()
    for prompt in earlier:
        run(turn(store, agent, prompt))
    results = [run(turn(store, agent, prompt, save=False)) for prompt in "ABCD"]

    async def append_all():
        await asyncio.gather(*(store.append(result, scope="ann") for result in results[:3]))

    run(append_all())
    with pytest.raises(ConversationConflict):
        run(store.save(results[3], scope="ann"))

    loaded = run(store.load("t1"))
    assert sorted(words(loaded)[::2]) == ["A", "B", "C", *earlier]
    assert words(loaded) == [message.content for message in said(client)]
    assert loaded.usage.requests == 3 + len(earlier)


def test_appending_again_after_a_save_adds_nothing(store, run):
    agent = clerk()
    first, second = (run(turn(store, agent, prompt, save=False)) for prompt in "AB")

    for result in (first, second, second, first):
        run(store.append(result, scope="ann"))

    assert words(run(store.load("t1"))) == ["A", "Noted.", "B", "Noted."]


def test_a_turn_is_not_appended_across_a_deferred_call(store, run):
    agent = clerk("Hello", call("refund", amount=5))
    late = run(turn(store, agent, "Hi", save=False))
    run(turn(store, agent, "Refund me"))

    with pytest.raises(ConversationConflict):
        run(store.append(late, scope="ann"))
    second_answer = run(turn(store, agent, approve=True, save=False))
    run(turn(store, agent, approve=True))
    with pytest.raises(ConversationConflict):
        run(store.append(second_answer, scope="ann"))


def test_an_erased_message_does_not_come_back(store, run, client):
    replies = [ThinkingPart(f"So {CANARY}"), call("look", place=CANARY)], "Seen."
    agent = assistant(*replies, [call("refund", amount=1, reason=CANARY)])
    agent.tool_plain(name="look")(lambda place: f"At {place}")
    agent.tool_plain(requires_approval=True)(refund)
    run(turn(store, agent, [f"It is {CANARY}", PICTURE]))
    run(store.fork("t1", new_conversation_id="copy"))
    run(turn(store, agent, "Refund me"))
    under_way = run(turn(store, agent, approve=True, save=False))
    kept = ConversationTypeAdapter.dump_json(run(store.load("t1")))

    for message in said(client):
        if CANARY in message.model_dump_json():
            client.erasures.create(thread_id="t1", message_id=message.id)
    with pytest.raises(ConversationConflict):
        run(store.append(under_way, scope="ann"))
    with pytest.raises(ConversationConflict):
        run(store.save(ConversationTypeAdapter.validate_json(kept)))
    run(turn(store, agent, "Go on"))
    run(turn(store, agent, "And on", thread="copy"))
    run_jobs()

    assert CANARY not in repr(agent.model.asked[-2:])
    assert words(run(store.load("t1"))) == [
        *("[erased]", "[erased]", "Seen.", "Refund me", "[erased]", "Go on", "Noted.")
    ]
    assert canary.in_tables() == set()


def test_deleting_erases_the_thread_and_a_run_under_way_does_not_restore_it(store, run, client):
    agent = clerk()
    run(turn(store, agent, f"My name is {CANARY.title()}."))
    run_jobs()
    under_way = run(turn(store, agent, "Again", save=False))

    run(store.delete("t1"))
    run(turn(store, agent, "Afresh"))
    with pytest.raises(ConversationConflict):
        run(store.append(under_way, scope="ann"))
    run_jobs()

    assert words(run(store.load("t1"))) == ["Afresh", "Noted."]
    assert canary.in_tables() == set()


def test_it_takes_over_no_thread_of_another_subject_or_framework(store, run, client, agent):
    client.checkpoints.put("job", {"step": 1})
    agent.say("Hello", thread="bobs", subject="bob")
    run(turn(store, clerk(), "Hello"))

    with pytest.raises(ConflictError, match="not for pydantic-ai"):
        run(store.load("job"))
    with pytest.raises(ConversationConflict, match="another subject"):
        run(turn(store, clerk(), "Hello", thread="bobs"))
    with pytest.raises(UserError, match="keeps its scope"):
        run(store.fork("t1", scope="bob", source_scope="ann"))
    assert [record.conversation_id for record in run(store.list_conversations())] == ["t1"]


@pytest.mark.parametrize("seed", seeds(1))
def test_random_acts_end_as_in_pydantic_ais_own_store(store, run, seed):
    async def act_on(store):
        rng, names, seen = random.Random(seed), ["t0"], []
        await store.save(Conversation(conversation_id="t0"), scope="ann")
        for step, act in enumerate(rng.sample(ACTS * 2, 2 * len(ACTS))):
            loaded = await store.load(name := rng.choice(names))
            at, record = rng.randint(0, len(loaded.messages)), await store.read_record(name)
            revision = {"expected_revision": loaded.revision}
            if act == "say":
                loaded.messages.append(ModelRequest.user_text_prompt(f"Q{step}"))
                loaded.messages.append(ModelResponse([TextPart(f"A{step}")]))
                await store.save(loaded)
            elif act == "cut":
                await store.save(
                    replace(loaded, messages=loaded.messages[:at], new_message_index=None)
                )
            elif act == "branch":
                await store.branch(name, at=at, **revision)
            elif act == "return" and record.branches:
                await store.branch(name, from_entry=rng.choice(record.branches), **revision)
            elif act == "fork":
                names.append(f"t{step + 1}")
                await store.fork(name, at=at, new_conversation_id=names[-1])
            elif act == "title":
                await store.update(name, title=f"T{step}")
                await store.save(loaded)
            seen.append(words(await store.load(name)))
        records = await store.list_conversations(scope="ann")
        return seen, [(r.conversation_id, r.title, r.forked_from, len(r.branches)) for r in records]

    assert run(act_on(store)) == run(act_on(InMemoryConversationStore()))
