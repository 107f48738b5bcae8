import pytest
from memoryadmin_client.errors import NetworkError
from memoryadmin_client.pydantic_ai import MemoryCapability
from pydantic_ai import Conversation

from tests.cast import run_jobs
from tests.guard.rig import down
from tests.pydantic_ai_extra.rig import assistant, call, turn


def remembering(client, *replies, **options):
    return assistant(*replies, capabilities=[MemoryCapability(client=client, **options)])


def test_each_request_has_the_memory_once_and_the_history_never(store, run, client, agent):
    home, contexts = agent.home("Kazan"), []
    helper = remembering(client, call("look"), on_context=contexts.append)
    helper.tool_plain(name="look")(lambda: "Cloudy")

    run(turn(store, helper, "Will it rain?"))
    agent.patch(f"memories/{home['id']}/", version=1, statement="Lives in Perm", value="Perm")
    result = run(turn(store, helper, "And tomorrow?"))

    first, second, third = map(repr, helper.model.asked)
    assert first.count("<memory-profile>") == second.count("<memory-profile>") == 1
    assert ("Kazan" in second, "Kazan" in third, "Perm" in third) == (True, False, True)
    assert [context.thread_id for context in contexts] == ["t1", "t1"]
    kept = repr([result.all_messages(), client.checkpoints.latest("t1").state])
    assert [word for word in ("Kazan", "Perm", "memory-") if word in kept] == []


def test_a_streamed_run_with_a_long_prompt_has_it_too(store, run, client, agent):
    agent.remember("Allergic to peanuts")
    helper = remembering(client)

    async def stream():
        prompt = "and " * 50_000 + "\x00Am I allergic to peanuts?"
        async with helper.run_stream(prompt, user_id="ann") as streamed:
            await streamed.get_output()
        return streamed.all_messages()

    assert "Allergic" not in repr(run(stream()))
    assert "Allergic to peanuts" in repr(helper.model.asked)


def test_with_no_user_nobodys_memory_is_recalled_or_written(run, client, agent):
    agent.say("I like tea.", thread="t1")
    agent.home("Kazan")
    helper = remembering(client, call("search_memory", query="Kazan tea"), tools=True)

    run(helper.run("Where do I live?", conversation=Conversation(conversation_id="t1")))

    assert "Lives in" not in repr(helper.model.asked)
    assert (helper.model.tools, helper.model.told) == (["search_memory"], [[]])


def test_the_model_can_remember_and_search(store, run, client, agent):
    replies = call("remember", statement="Keeps bees"), call("search_memory", query="bees")
    helper = remembering(client, *replies, call("remember", statement=""), tools=True)

    run(turn(store, helper, "Hello"))

    [memory] = client.memories.list(subject_id="ann")
    assert (memory.statement, memory.evidence_kind) == ("Keeps bees", "agent_claim")
    assert [hit["text"] for hit in helper.model.asked[2][-1].parts[0].content] == ["Keeps bees"]
    assert "Not remembered." in helper.model.told[0]


def test_a_search_says_that_an_old_message_is_outdated(store, run, client):
    helper = remembering(client, "Yes.", "Yes.", call("search_memory", query="Kazan"), tools=True)
    for prompt in ("I live in Kazan.", "I now live in Perm."):
        run(turn(store, helper, prompt))
        run_jobs()

    run(turn(store, helper, "Where?", thread="t2"))

    [old] = [hit for hit in helper.model.told[0] if "Kazan" in hit["text"]]
    assert "Perm" in repr(old["outdated"])


def test_without_the_server_the_run_fails_before_the_model_unless_told_to_go_on(run, client, line):
    line.plan("contexts", down, down)
    strict, lenient = remembering(client), remembering(client, on_unavailable="continue")

    with pytest.raises(NetworkError):
        run(strict.run("Hello"))

    assert (strict.model.asked, run(lenient.run("Hello")).output) == ([], "Noted.")
