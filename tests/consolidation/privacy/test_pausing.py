"""What is said during a pause serves its own thread, and nothing else, ever."""

import json
import random

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from langchain_core.messages import HumanMessage

from agents.recall import indexing
from agents.threads.models import Message
from tests.cast import at_once, run_jobs
from tests.checkpoints.graphs import line
from tests.checkpoints.scripted import chat, on, say
from tests.consolidation.privacy.choosing import choose, off_record
from tests.memory.seeds import seeds


def found(api, query):
    return [hit["text"] for hit in api.search(query, sources=["messages"])]


def context(api, thread):
    made = api.post("contexts/", query="Is Perm far?", thread_id=thread, subject_id="ann")
    return json.dumps(made["messages"])


def test_a_message_from_a_pause_serves_its_own_thread_and_nothing_else(agent, operator):
    agent.say("I live in Kazan", consolidate=True)
    run_jobs()
    choose(operator, paused=True)
    agent.say("I live in Perm", id="m2", consolidate=True)
    agent.say("I work at Perm Motors", thread="new", consolidate=True)
    agent.say("I live in Perm", thread="bobs", subject="bob", consolidate=True)
    assert agent.profile() == {"home": "Kazan"}

    choose(operator, paused=False)
    agent.post("checkpoints/copy/", thread_id="t1", to_thread_id="copy")
    agent.say("My name is Ann", id="m3", consolidate=True)
    run_jobs()
    indexing.rebuild(agent.actor.workspace_id)

    assert agent.profile() == {"home": "Kazan", "name": "Ann"}
    assert agent.profile(subject_id="bob") == {"home": "Perm"}
    assert [text for text in found(agent, "Perm") if "Perm" in text] == []
    assert "I live in Perm" in context(agent, "t1")
    assert "I live in Perm" not in context(agent, "new")
    assert "Perm Motors" not in context(agent, "t1")
    assert off_record(agent, thread_id="copy") == ["I live in Perm"]


def test_what_waits_to_be_read_goes_off_the_record_with_its_replies(agent, operator):
    agent.say("Read already", consolidate=True)
    run_jobs()
    agent.say("I live in Perm", id="m2", consolidate=True)
    agent.say("Perm is nice", id="m3", role="assistant")

    choose(operator, paused=True)
    choose(operator, paused=False)
    run_jobs()

    assert off_record(agent) == ["I live in Perm", "Perm is nice"]
    assert found(agent, "Perm") == []
    assert agent.profile() == {}


def test_a_thread_follows_the_pause_of_the_subject_that_it_is_given(agent, operator):
    choose(operator, paused=True)
    agent.say("I live in Perm", subject=None, consolidate=True)
    assign = f"threads/{agent.get('threads/')['results'][0]['id']}/assign/"

    operator.post(assign, subject_id="ann")
    agent.say("As Ann", id="m2")
    operator.post(assign, subject_id="bob")
    agent.say("As Bob", id="m3", subject="bob")

    assert off_record(agent) == ["I live in Perm", "As Ann"]
    assert agent.search("Perm", subject_id="bob") == []


def test_the_saver_stores_off_the_record_and_asks_nothing_more(saver, agent, operator):
    graph = chat(saver)
    say(graph, "Hello")
    run_jobs()
    choose(operator, paused=True)

    with CaptureQueriesContext(connection) as queries:
        assert say(graph, "I live in Perm")[-2:] == ["I live in Perm", "Reply 3"]

    assert len(queries) > 0
    assert not [query for query in queries if "privacy" in query["sql"]]
    assert off_record(agent) == ["I live in Perm", "Reply 3"]


@pytest.mark.parametrize("paused_for", [0, 1])
def test_no_later_wording_brings_a_message_back_on_the_record(saver, agent, operator, paused_for):
    graph, wordings = line(saver), ["Draft", "I live in Perm", "I live in Perm now"]
    for number, text in enumerate(wordings):
        choose(operator, paused=number == paused_for)
        write = graph.update_state if number else lambda config, state: graph.invoke(state, config)
        write(on(), {"messages": [HumanMessage(text, id="m1")]})
        run_jobs()

    assert [text for text in off_record(agent) if text in wordings] == wordings[paused_for:]
    assert [text for text in found(agent, "Perm") if "Perm" in text] == []


@pytest.mark.parametrize("seed", seeds(1))
def test_exactly_what_is_said_in_a_pause_is_off_the_record(agent, operator, seed):
    dice, threads, paused, expected = random.Random(seed), ["t0"], False, set()
    agent.say("Hello", thread="t0")
    for step in range(25):
        act, new = dice.choice(["toggle", "say", "say", "begin", "copy"]), f"t{step + 1}"
        if act == "toggle":
            choose(operator, paused=(paused := not paused))
        elif act == "copy":
            agent.post("checkpoints/copy/", thread_id=dice.choice(threads), to_thread_id=new)
            threads.append(new)
        else:
            threads += [new] * (act == "begin")
            agent.say(new, id=new, thread=new if act == "begin" else dice.choice(threads))
            expected |= {new} if paused else set()

    assert set(off_record(agent)) == expected


def test_a_message_that_races_the_pause_is_off_the_record(transactional_db, agent, operator):
    agent.say("Hello", thread="t0")

    def write(n):
        return lambda: agent.say("Racing", id=f"r{n}", thread=f"t{n % 3}", consolidate=True)

    at_once(lambda: choose(operator, paused=True), *map(write, range(5)))

    assert [m.off_record for m in Message.objects.filter(text="Racing")] == [True] * 5
