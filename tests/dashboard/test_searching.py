"""The search boxes, and what Health says about search."""

import re

import pytest

from agents.dashboard.bars import WIDTH
from agents.dashboard.search.signals import SIGNALS, explain
from agents.inference import embedder, reranker
from agents.inference.states import State
from tests.cast import run_jobs
from tests.dashboard.pages import link, words
from tests.visitors import with_account


def found(html):
    return [words(text) for text in re.findall(r"data-open>(.*?)</a>", html)]


def test_a_result_says_where_it_is_from_and_why_it_ranked(clock, acme, agent):
    agent.say("I was running by the river", at="2026-03-03T10:00")
    reader = with_account(acme, "reader")

    page = reader.read("/search/", q="runs", subject="ann")

    assert "I was <mark>running</mark> by the river" in page
    assert re.search(r"User 3 March · t1 .* Score \d\.\d Same words \+\d\.\d", words(page))
    assert "Only keywords are in use" in page
    assert "I was running" in reader.read(link(page, "I was running").partition("?")[0])


@pytest.mark.parametrize(
    ("text", "query", "shown"),
    [
        ("Я живу в Москве", "москва", "Я живу в <mark>Москве</mark>"),
        ("<b>mark</b> & amp", "mark amp", "&gt;<mark>mark</mark>&lt;/b&gt; &amp; <mark>amp</mark>"),
        ("我喜欢猫和狗", "猫", "喜欢<mark>猫</mark>和"),
        ("word " * 900 + "needle " + "word " * 900, "needle", "word <mark>needle</mark> word"),
    ],
    ids=["another form", "markup", "no spaces", "deep in a long message"],
)
def test_matched_words_are_marked_and_the_rest_stays_text(agent, staff, text, query, shown):
    agent.say(text)

    assert shown in staff.read("/search/", q=query, subject="ann")


def test_without_a_known_subject_only_shared_memories_are_searched(agent, staff):
    agent.remember("Likes tea")
    agent.remember("Serves tea", subject_id=None)

    unnamed, misspelt = (
        staff.read("/search/", q="tea"),
        staff.read("/search/", q="tea", subject="an"),
    )

    assert found(unnamed) == found(misspelt) == ["Serves tea"]
    assert "No subject has this name" in misspelt
    assert "Likes tea" in found(staff.read(link(misspelt, "ann")))


def test_with_no_subject_and_no_match_it_asks_whose_memory_to_search(agent, staff):
    agent.remember("Likes tea")

    page = staff.read("/search/", q="tea")

    assert "Choose whose memory to search" in page
    assert "An agent is told so" not in page
    assert found(staff.read(link(page, "ann"))) == ["Likes tea"]


def test_each_filter_narrows_the_results(clock, agent, staff):
    agent.say("tea in January", at="2026-01-10T10:00")
    agent.say("tea in March", id="m2", at="2026-03-10T10:00")
    agent.remember("tea party", kind="episodic")
    agent.remember("tea at work", scope="work")
    agent.remember("tea long ago", valid_from="2020-01-01", valid_to="2021-01-01")

    def narrowed(**filters):
        return set(found(staff.read("/search/", q="tea", subject="ann", **filters)))

    assert narrowed(source="messages") == {"tea in January", "tea in March"}
    assert narrowed(kind="episodic") == {"tea party"}
    assert narrowed(since="2026-03-10", until="2026-03-10") == {"tea in March"}
    assert narrowed(source="memories", scope="home") == {"tea party"}
    assert narrowed(valid_at="2020-06-01") == {"tea long ago"}
    backwards = staff.get("/search/", {"q": "tea", "since": "2026-03-10", "until": "2026-03-01"})
    assert "The period ends before it begins" in backwards.text


def test_it_says_when_nothing_is_relevant_and_when_the_reranker_took_no_part(agent, staff):
    agent.remember("Likes tea")

    page = staff.read("/search/", q="submarine", subject="ann", rerank="on")

    assert "Nothing relevant" in page
    assert "The reranker is not available" in page
    assert "Nothing relevant" not in staff.read("/search/", q="tea", subject="ann")


def test_an_outdated_message_comes_with_what_holds_now(agent, staff, ann):
    agent.say("I live in Bristol")
    cited = {"thread_id": "t1", "message_id": "m1", "quote": "live in Bristol"}
    agent.act("correct", agent.remember("Lives in Bristol", evidence=[cited]), statement="In Bath")

    for page in staff.read("/search/", q="Bristol", subject="ann"), ann.read("/me/", q="Bristol"):
        assert "Since corrected: live in Bristol . Remembered now: In Bath" in words(page)


def test_the_bars_share_a_scale_and_a_signal_below_zero_takes_some_back():
    best, mixed, unranked = explain([{"keywords": 8}, {"keywords": 4, "meaning": -1}, {}])

    assert [span.width for why in (best, mixed) for _name, span in why.gains] == [WIDTH, WIDTH / 2]
    assert (mixed.loss.start, mixed.loss.width) == (WIDTH * 3 / 8, WIDTH / 8)
    assert unranked is None


def test_a_member_finds_their_own_facts_and_words_by_meaning(scripted_endpoint, agent, ann):
    scripted_endpoint.synonyms = {"pet": "cat"}
    agent.remember("Has a cat")
    agent.remember("Drinks tea")
    agent.say("My cat sleeps")
    agent.say("hidden cat", id="m2", role="tool")
    agent.say("another cat", thread="t2", subject="bob")
    run_jobs()

    page = ann.read("/me/", q="pet")

    assert found(page) == ["Has a cat", "My cat sleeps"]
    assert not any(str(label) in words(page) for label, _meaning in SIGNALS.values())


def test_a_member_sees_weak_matches_only_when_nothing_matched_and_is_told_so(agent, ann):
    for drink in ["tea", "kvass", "milk", "juice"]:
        agent.remember(f"Drinks {drink} in winter")
    query = "winter violin lessons downtown"
    weak = ann.read("/me/", q=query)
    agent.say("I take violin lessons downtown in winter")
    matched = ann.read("/me/", q=query)

    assert "Nothing matched. The closest:" in weak
    assert len(found(weak)) == 3
    assert "Nothing matched" not in matched
    assert found(matched) == ["I take violin lessons downtown in winter"]
    assert "No match" in ann.read("/me/", q="submarine")


def test_a_member_finds_what_no_agent_would(agent, ann):
    agent.remember("Likes tea")
    agent.remember("Will teach", valid_from="2999-01-01")
    agent.act("expire", agent.remember("Sold tea", valid_from="2020-01-01"))

    page = ann.read("/me/", q="tea")

    assert set(found(page)) == {"Likes tea", "Will teach"}
    assert found(ann.read(link(page, "Search what is no longer used"))) == ["Sold tea"]


def test_health_follows_the_indexing_and_names_what_failed(scripted_endpoint, agent, staff):
    scripted_endpoint.refused = {"poison"}
    for statement in ["Likes tea", "Has a cat", "Has a dog", "Keeps poison"]:
        agent.remember(statement)
    before = words(staff.read("/health/"))
    run_jobs()
    after = words(staff.read("/health/"))

    assert "Embedder Ready" in before
    assert "Indexing · 0%" in before
    assert "Indexing · 75% Passages waiting for an embedding: 1 of 4." in after
    assert "The embeddings endpoint refused a text. Passages to be tried again: 1." in after


def test_health_says_what_serves_while_a_model_is_not_ready(monkeypatch, staff):
    assert "Embedder Off Search goes by keywords alone" in words(staff.read("/health/"))
    monkeypatch.setattr(embedder, "state", lambda: State("loading", "a/b", progress=0.42))
    monkeypatch.setattr(reranker, "state", lambda: State("off", "c/d", problem="No room."))

    page = words(staff.read("/health/"))

    assert "Embedder Loading · 42% a/b Keyword search serves until it is ready." in page
    assert "Reranker Off c/d No room." in page
