"""A conversation that only the caller has: what is recalled from it, kept of it and erased."""

import json

import pytest

from agents.contexts import making
from agents.contexts.models import Context
from agents.core import limits
from tests.canary import CANARY
from tests.contexts import chats
from tests.contexts.chats import ask, assistant, contents, result, small_talk, store, texts, user
from tests.contexts.test_erasing import LOG, SECRET, places
from tests.execution import ledger
from tests.execution.files import own_folder  # noqa: F401

LIVE = {
    "messages": [user(SECRET), assistant(None, None, "c"), result("c", LOG)],
    "tool_result_tokens": 100,
}
CODE, LOCKER = "The code of my locker is 4417.", user("What is my locker code?", "q")


@pytest.mark.parametrize("subject", ["ann", None])
def test_a_thread_that_is_not_stored_is_erased_and_its_name_stays_free(agent, folder, subject):
    other = ask(agent, "Hi", thread_id="t2")
    ask(agent, thread_id="t1", subject_id=subject, **LIVE)
    ledger.new_task(agent, "task", goal=CANARY, thread_id="t1", subject_id=subject)

    preview = agent.post("erasures/", 200, thread_id="t1", dry_run=True)
    assert agent.get("threads/")["results"] == []
    counts = agent.post("erasures/", thread_id="t1")["counts"]

    assert counts == preview["counts"]
    assert (counts["contexts"], counts["artifacts"], counts["tasks"]) == (1, 1, 1)
    assert places(folder) == set()
    agent.get(f"contexts/{other['id']}/")
    agent.post("erasures/", 404, thread_id="t1")
    for thread in ("t1", "t2"):
        store(agent, [user("Hello")], thread=thread, subject="bob")


def test_saved_results_are_erased_by_thread_when_their_contexts_are_gone(agent, folder):
    ask(agent, thread_id="t1", **LIVE)
    Context.objects.all().delete()

    assert agent.post("erasures/", thread_id="t1")["counts"]["artifacts"] == 1
    assert places(folder) == set()


@pytest.mark.parametrize("is_stored", [False, True])
def test_a_bound_key_erases_only_its_own_part_of_a_thread(agent, anns_agent, folder, is_stored):
    if is_stored:
        agent.say("Good morning", subject="bob")
    bobs = ask(agent, "Hi", thread_id="t1", subject_id="bob")
    anns_agent.post("erasures/", 404, thread_id="t1")
    ask(anns_agent, thread_id="t1", **LIVE)

    assert anns_agent.post("erasures/", thread_id="t1")["counts"]["contexts"] == 1

    assert places(folder) == set()
    agent.get(f"contexts/{bobs['id']}/")
    assert len(agent.get("messages/")["results"]) == is_stored


def test_a_context_with_no_thread_is_erased_by_its_id(agent, anns_agent, folder):
    other, context = ask(agent, "Hi", subject_id=None), ask(agent, subject_id=None, **LIVE)

    anns_agent.post("erasures/", 404, thread_id=context["id"])
    agent.post("erasures/", thread_id=context["id"])

    assert places(folder) == set()
    agent.get(f"contexts/{context['id']}/", 410)
    agent.get(f"contexts/{other['id']}/")


def test_an_erased_messages_id_is_free_for_new_words_and_the_old_stay_erased(agent):
    id, uuid = "chat-42-message-00001", "6f1c2a9e-0000-4000-8000-000000000001"
    store(agent, [user(SECRET, id), user("Old words", uuid)])
    agent.post("erasures/", thread_id="t1")
    store(agent, [user("Stored anew", uuid)])

    new = ask(agent, thread_id="t1", messages=[user("Stored anew", uuid), user("New words", id)])
    old = ask(agent, thread_id="t1", messages=[user([f"{SECRET}\n", {"type": "image"}], id)])

    assert contents(new) == ["Stored anew", "New words"]
    assert contents(old) == ["[erased]"]
    assert [context["origins"][-1]["changed"] for context in (new, old)] == [False, True]


def test_of_a_long_conversation_only_what_the_model_got_is_kept(agent):
    steps = [m for n in "abc" for m in (assistant(None, None, n), result(n, f"{n} " * 9_000))]
    said = [user(CODE, "code"), *small_talk(2), LOCKER, *steps, assistant(None, None, "d")]
    said.append(result("d", "Found"))
    context = ask(agent, messages=said, keep_tool_results=1, max_turns=1)

    assert len(json.dumps(Context.objects.get().given)) < limits.CONTEXT_GIVEN_CHARS / 10
    assert making.rerun(agent.actor, context["id"]).messages == context["messages"]


def test_a_fact_from_a_turn_that_is_left_out_is_recalled_once(agent):
    said = [user("Well. " * 300 + CODE, "code"), *small_talk(3), LOCKER]

    for narrow in ({"max_turns": 1}, {"budget_tokens": 500}):
        context = ask(agent, thread_id="t1", messages=said, **narrow)

        (item,) = chats.items(context, "recalled")
        assert item["text"].endswith(CODE)
        assert (item["from"], item["marks"], context["relevant"]) == ("t1/code", ["excerpt"], True)
    assert chats.everything(ask(agent, messages=said)).count("4417") == 1
    assert not ask(agent, "Any parrots?", messages=said, max_turns=0)["relevant"]


def test_the_answer_to_a_question_that_matches_is_recalled_with_it(agent):
    said = [assistant("Which code opens the locker?"), user("4417"), *small_talk(1), LOCKER]

    assert texts(ask(agent, messages=said, max_turns=1), "recalled")[1] == "4417"


@pytest.mark.parametrize("fate", ["correct", "retract", "erase"])
def test_a_turn_that_is_recalled_is_marked_or_withheld_as_any_other(agent, fate):
    said = [user(CODE, "code"), *small_talk(1), LOCKER]
    store(agent, said[:1], subject=None)
    if fate == "erase":
        agent.post("erasures/", thread_id="t1", message_id="code")
    else:
        record = agent.remember("Uses 4417", subject_id=None, evidence_ref="t1/code")
        agent.act(fate, record, **{"statement": "Uses 9000"} if fate == "correct" else {})

    context = ask(agent, thread_id="t1", subject_id=None, messages=said, max_turns=0)

    if fate == "correct":
        assert chats.items(context, "recalled")[0]["changes"][0]["now"] == {"text": "Uses 9000"}
    else:
        assert "4417" not in chats.everything(context)
