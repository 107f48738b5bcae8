"""What was erased does not come back: not from its source sent again, nor from an echo."""

import json
from uuid import uuid4

import pytest

from agents.erasure import words
from agents.recall.models import Passage
from agents.threads.models import Message
from tests.archives import shelving
from tests.cast import run_jobs
from tests.contexts import chats

HOME, THEN = "I live in Kazan.", "2026-05-01T10:00:00Z"


def tell(agent, text=HOME, **how):
    agent.say(text, consolidate=True, **how)
    run_jobs()


def recalled(agent, query="Kazan", **about):
    """All that a search and a new conversation's context have to say."""
    about = {"subject_id": "ann"} | about
    found = [hit["text"] for hit in agent.search(query, **about)]
    context = agent.post("contexts/", query="Which city do I live in?", **about)
    return json.dumps([found, context["messages"]], ensure_ascii=False)


def erase(agent, kind, message_id="m1"):
    (record,) = agent.get("memories/", subject_id="ann")["results"]
    targets = {
        "memory": {"memory_id": record["id"]},
        "message": {"thread_id": "t1", "message_id": message_id},
        "thread": {"thread_id": "t1"},
        "subject": {"subject_id": "ann"},
    }
    agent.post("erasures/", **targets[kind])
    run_jobs()


KINDS = ["memory", "message", "thread", "subject"]


@pytest.mark.parametrize("kind", KINDS)
def test_an_old_message_under_other_ids_is_withheld_and_one_said_anew_is_heard(clock, agent, kind):
    tell(agent, at=THEN)
    erase(agent, kind)
    clock.advance(minutes=1)

    tell(agent, "i live in  Kazan", thread="import", id="other", at=THEN)
    tell(agent, thread="bobs", subject="bob", at=THEN)
    assert (agent.statements(), "Kazan" in recalled(agent)) == ([], False)
    assert agent.profile(subject_id="bob") == {"home": "Kazan"}

    tell(agent, thread="anew", at=clock.now())
    assert agent.profile() == {"home": "Kazan"}


@pytest.mark.parametrize("kind", ["memory", "thread"])
@pytest.mark.parametrize("route", ["messages/", "checkpoints/"])
def test_an_undated_message_is_known_in_another_thread_by_its_random_id(agent, kind, route):
    def send(thread, id):
        messages = {"messages": [{"id": id, "role": "user", "content": HOME}]}
        body = messages if route == "messages/" else {"state": messages}
        agent.post(route, thread_id=thread, subject_id="ann", **body)
        run_jobs()

    id = str(uuid4())
    send("t1", id)
    erase(agent, kind)

    send("t2", id)
    assert (agent.statements(), "Kazan" in recalled(agent)) == ([], False)
    send("t3", str(uuid4()))
    assert agent.profile() == {"home": "Kazan"}


def test_the_same_words_that_wait_in_another_thread_do_not_bring_a_record_back(agent):
    tell(agent)
    agent.say(HOME, thread="t2", consolidate=True)

    erase(agent, "memory")

    assert (agent.statements(), "Kazan" in recalled(agent)) == ([], False)


def test_a_cited_yes_takes_no_other_conversations_yes_with_it(operator):
    for thread in ("t1", "t2"):
        shelving.talk(
            operator, "Hello", "Shall I go on?", "Yes", "Where to?", "Kazan", thread=thread
        )
    cited = [{"thread_id": "t1", "message_id": name} for name in ("m2", "m4")]
    operator.home("Kazan", evidence=cited)

    erase(operator, "memory")

    turns = json.dumps(operator.post("contexts/", thread_id="t2", query="Go on")["messages"])
    assert ("Yes" in turns, "Kazan" in turns) == (True, False)


def test_erased_words_follow_a_merge_and_an_assignment(clock, agent, operator):
    for subject in ("ann", "anna"):
        tell(agent, thread=subject, subject=subject, at=THEN)
        agent.post("erasures/", thread_id=subject)
    tell(agent, "My name is Ann.", at=THEN)
    erase(agent, "thread")
    (ann,) = agent.get("subjects/", subject_id="ann")["results"]
    operator.post(f"subjects/{ann['id']}/merge/", into="anna")

    tell(agent, "My name is Ann.", thread="again", subject="anna", at=THEN)
    tell(agent, thread="nobodys", subject=None, at=THEN)
    (thread,) = agent.get("threads/", thread_id="nobodys")["results"]
    operator.post(f"threads/{thread['id']}/assign/", subject_id="anna")
    run_jobs()

    assert agent.statements(subject_id="anna") == []
    assert agent.search("Kazan name", subject_id="anna") == []


def test_a_lone_word_of_an_erased_thread_withholds_nothing(clock, agent):
    agent.say("Pancakes!", at=THEN)
    agent.post("erasures/", thread_id="t1")

    agent.say("Pancakes!", thread="t2", at=THEN)

    assert len(agent.search("pancakes")) == 1


def test_a_live_message_costs_no_look_for_erased_words(agent, monkeypatch):
    asked = []
    monkeypatch.setattr(words, "when_erased", lambda subject, texts: asked.extend(texts) or {})

    agent.say("Now")
    agent.say("Then", id="m2", at="2020-01-01")

    assert asked == ["Then"]


ECHOES = [
    ({"statement": "Lives in Kazan", "key": "home", "value": "Kazan"}, HOME, "Kazan is lovely."),
    (
        {"statement": "I am allergic to peanuts"},
        "I am allergic to peanuts",
        "Your allergic reaction to peanuts is noted.",
    ),
    (
        {"statement": "Живёт в Казани", "key": "home", "value": "Казань"},
        "Живу в Казани",
        "Вы из Казани.",
    ),
]


@pytest.mark.parametrize("act", ["erase", "retract"])
@pytest.mark.parametrize(("fields", "told", "reply"), ECHOES, ids=["value", "free", "russian"])
def test_a_reply_that_repeats_an_erased_or_retracted_fact_is_withheld(
    operator, act, fields, told, reply
):
    def shown():
        found = [hit["text"] for hit in operator.search(reply, sources=["messages"])]
        context = operator.post("contexts/", thread_id="later", query="Go on")
        return reply in found, reply in json.dumps(context["messages"], ensure_ascii=False)

    record = operator.remember(**fields, evidence_ref=operator.say(told))
    operator.say(reply, id="m2", role="assistant")
    operator.say("What do you know?", thread="later")
    operator.say(reply, thread="later", id="m2", role="assistant")
    operator.say("Pancakes need flour.", thread="later", id="m3", role="assistant")
    operator.say(reply, thread="bobs", subject="bob", role="assistant")
    assert shown() == (True, True)

    if act == "erase":
        counts = operator.post("erasures/", memory_id=record["id"])["counts"]
        assert (counts["withheld_replies"], operator.get("contexts/")["results"]) == (2, [])
    else:
        operator.act("retract", record)

    assert shown() == (False, False)
    assert operator.search("pancakes")
    assert operator.search(reply, subject_id="bob")
    if act == "retract":
        operator.act("restore", record)
        assert shown() == (True, True)


def test_an_echo_in_another_thread_is_withheld_when_the_facts_thread_is_erased(agent):
    agent.say("Kazan has a kremlin.", thread="earlier", role="assistant")
    tell(agent)
    agent.say("You live in Kazan.", thread="later", role="assistant")

    erase(agent, "thread")

    assert [hit["text"] for hit in agent.search("Kazan")] == ["Kazan has a kremlin."]


def test_an_archived_echo_is_withheld_and_other_archives_stay_shut(operator):
    tell(operator)
    shelving.talk(operator, "Where am I?", "You live in Kazan.", thread="echo")
    shelving.talk(operator, "What shall I cook?", "Pancakes.", thread="other")
    for name in ("echo", "other"):
        shelving.archive(operator, name)

    erase(operator, "memory")

    assert shelving.archived_names(operator) == ["other"]
    assert operator.search("Kazan", thread_id="echo") == []


@pytest.mark.parametrize("why", ["it opens an archived thread", "it is off the record"])
def test_an_echo_that_search_has_not_indexed_is_withheld_too(operator, why):
    tell(operator)
    operator.say("Welcome back to Kazan!", thread="echo", role="assistant")
    if "archived" in why:
        shelving.archive(operator, "echo")
    else:
        Message.objects.filter(thread__name="echo").update(off_record=True)
        Passage.objects.filter(message__off_record=True).delete()

    erase(operator, "memory")

    assert "Kazan" not in recalled(operator, thread_id="echo")


@pytest.mark.parametrize("act", ["erase", "retract"])
def test_a_summary_does_not_bring_back_an_echo(operator, act):
    def summary():
        context = operator.post("contexts/", thread_id="later", query="Go on", max_turns=1)
        return json.dumps(context["messages"])

    record = operator.home("Kazan", evidence_ref=operator.say(HOME))
    talk = [chats.user("Book it.", "u"), chats.assistant("I've booked the hotel in Kazan.", "a")]
    chats.store(operator, [*talk, *chats.small_talk(10)], thread="later")
    run_jobs()
    assert "hotel in Kazan" in summary()

    if act == "erase":
        erase(operator, "memory")
    else:
        operator.act("retract", record)

    assert "Kazan" not in summary()
