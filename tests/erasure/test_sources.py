"""A record that is erased with its source messages, and a context that is erased alone."""

import pytest

from agents.core import limits
from tests import canary
from tests.archives import shelving
from tests.cast import run_jobs
from tests.contexts.chats import ask, assistant, result, user
from tests.contexts.test_erasing import LOG, SECRET, places
from tests.execution.files import own_folder  # noqa: F401
from tests.visitors import through_review_link

TALK = [
    ("user", "I live in Kazan and keep a parrot"),
    ("assistant", "Kazan is a fine city."),
    ("user", "What shall I cook?"),
    ("assistant", "Pancakes."),
]


@pytest.fixture
def kazan(agent):
    for n, (role, text) in enumerate(TALK):
        agent.say(text, id=f"m{n}", role=role)
    agent.remember("Keeps a parrot", evidence_ref="t1/m0")
    return agent.home("Kazan", evidence_ref="t1/m0")


def said(api):
    return [message["content"] for message in api.get("messages/")["results"]]


def test_a_preview_names_the_sources_and_counts_what_goes_with_them(agent, kazan):
    alone = agent.post("erasures/", memory_id=kazan["id"], dry_run=True)
    together = agent.post("erasures/", memory_id=kazan["id"], dry_run=True, with_sources=True)

    assert [source["message_id"] for source in alone["sources"]] == ["m0", "m1"]
    counted = [
        (each["counts"]["memories"], each["counts"]["messages"]) for each in (alone, together)
    ]
    assert (counted, len(said(agent))) == ([(1, 0), (2, 2)], 4)

    assert [each["counts"]["withheld_replies"] for each in (alone, together)] == [1, 0]

    receipt = agent.post("erasures/", memory_id=kazan["id"], with_sources=True)
    run_jobs()

    assert (receipt["counts"], receipt["sources"]) == (together["counts"], [])
    assert [each["status"] for each in agent.get("erasures/")["results"]] == ["done"]
    assert (said(agent), agent.statements()) == (["What shall I cook?", "Pancakes."], [])
    assert canary.in_tables("kazan") | canary.in_tables("parrot") == set()


def test_only_the_messages_that_the_actor_may_erase_go(agent, anns_agent, kazan):
    agent.home("Kazan", evidence_ref=agent.say("Ann is in Kazan", thread="bobs", subject="bob"))
    assert len(agent.post("erasures/", memory_id=kazan["id"], dry_run=True)["sources"]) == 3

    anns_agent.post("erasures/", memory_id=kazan["id"], with_sources=True)

    assert said(agent) == ["What shall I cook?", "Pancakes.", "Ann is in Kazan"]


def test_a_source_and_its_copy_may_both_be_cited(agent, kazan):
    agent.post("checkpoints/copy/", thread_id="t1", to_thread_id="t2")
    agent.home("Kazan", evidence_ref="t2/m0")

    counts = agent.post("erasures/", memory_id=kazan["id"], with_sources=True)["counts"]

    assert counts["messages"] == 4


def test_too_many_sources_are_refused_and_nothing_goes(agent, kazan, monkeypatch):
    monkeypatch.setattr(limits, "SOURCES_PER_ERASURE", 1)

    refusal = agent.post("erasures/", 400, memory_id=kazan["id"], with_sources=True)

    assert (refusal["errors"][0]["field"], agent.read(kazan)["status"]) == (
        "with_sources",
        "active",
    )


def test_the_screen_shows_what_would_go_with_the_sources_and_then_takes_it(
    acme, agent, operator, kazan
):
    shelving.archive(operator)
    ann, url = through_review_link(acme, "ann"), f"/erase/memory/{kazan['id']}/"

    alone, together = ann.read(url), ann.read(url, with_sources="on")

    assert "Kazan is a fine city." in alone
    assert ["Keeps a parrot" in page for page in (alone, together)] == [False, True]
    assert ['type="hidden" name="with_sources"' in page for page in (alone, together)] == [0, 1]
    ann.submit(url, with_sources="on")
    assert said(agent) == ["What shall I cook?", "Pancakes."]


def test_a_context_is_erased_alone_with_the_results_that_only_it_has(agent, anns_agent, folder):
    messages = [user(SECRET), assistant(None, None, "c"), result("c", LOG)]
    context = ask(agent, subject_id="bob", messages=messages, tool_result_tokens=100)
    other = ask(agent, "Hi", subject_id="bob")
    assert {"contexts_context.given"} < places(folder)

    anns_agent.post("erasures/", 404, context_id=context["id"])
    counts = agent.post("erasures/", context_id=context["id"])["counts"]

    assert {name: n for name, n in counts.items() if n} == {"contexts": 1, "artifacts": 1}
    assert places(folder) == set()
    agent.get(f"contexts/{context['id']}/", 410)
    agent.get(f"contexts/{other['id']}/", 200)


def test_a_context_leaves_its_thread_and_the_records_that_it_used(agent, kazan):
    context = ask(agent, "Where do I live?", thread_id="t1")

    agent.post("erasures/", context_id=context["id"])
    run_jobs()

    assert (agent.get("contexts/")["results"], len(said(agent))) == ([], 4)
    assert agent.read(kazan)["status"] == "active"
