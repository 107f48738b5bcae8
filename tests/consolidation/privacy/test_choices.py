"""Making, guarding, merging and erasing a subject's choices."""

import pytest

from agents.consolidation.privacy.choices import Choices
from agents.consolidation.vocabulary import Topic
from tests import canary
from tests.canary import CANARY
from tests.cast import run_jobs
from tests.consolidation.privacy.choosing import choose, off_record, path_of


def merge(operator, source, into):
    operator.post(path_of(operator, source).replace("privacy", "merge"), into=into)


def test_a_stale_change_is_refused_and_one_that_changes_nothing_makes_no_version(operator):
    assert choose(operator, words=["  Old   debts ", "old debts"])["words"] == ["Old debts"]

    assert choose(operator, 409, version=1, paused=True)["code"] == "stale_version"
    same = choose(operator, paused=False, words=["Old debts"])
    assert (same["version"], same["paused"]) == (2, False)


@pytest.mark.parametrize("loosening", [{"paused": False}, {"topics": ["pets"]}, {"words": []}])
def test_an_agent_tightens_and_never_loosens(anns_agent, operator, loosening):
    chosen = choose(anns_agent, paused=True, topics=["money"], words=["debts"])

    refusal = choose(anns_agent, 403, **loosening)

    assert [error["field"] for error in refusal["errors"]] == list(loosening)
    assert anns_agent.get(path_of(anns_agent)) == chosen
    assert choose(operator, **loosening).items() >= loosening.items()


@pytest.mark.parametrize(
    "bad",
    [
        {"topics": ["weather"]},
        {"words": ["the"]},
        {"words": ["?!"]},
        {"words": ["x" * 101]},
        {"words": [f"word{n}" for n in range(51)]},
        {"words": "debts"},
    ],
)
def test_a_choice_that_could_not_be_kept_names_its_field_and_changes_nothing(operator, bad):
    refusal = choose(operator, 400, paused=True, **bad)

    assert refusal["errors"][0]["field"].startswith(*bad)
    assert operator.get(path_of(operator))["version"] == 1


@pytest.mark.parametrize(
    ("phrase", "text", "is_excluded"),
    [
        ("divorce", "We got DIVORCED in May", True),
        ("child", "I have two children", True),
        ("ex-wife", "My ex wife lives nearby", True),
        ("credit card", "My cards are all credit ones", True),
        ("credit card", "I collect cards", False),
        ("cat", "I work in catering", False),
        ("развод", "После развода я переехал", True),
        ("ребёнок", "У меня двое детей", True),
        ("бывшая жена", "Живу рядом с бывшей женой", True),
        ("кот", "Я люблю котлеты", False),
    ],
)
def test_words_are_matched_in_any_form_and_never_inside_others(phrase, text, is_excluded):
    assert Choices(words=(phrase,)).excludes(text) is is_excluded


@pytest.mark.parametrize(
    ("text", "is_excluded"),
    [
        ("I work at Acme and have asthma", True),
        ("У меня диабет", True),
        ("blood_type A", True),
        ("I work at Acme", False),
    ],
)
def test_a_topic_is_excluded_wherever_it_is_touched(text, is_excluded):
    assert Choices(topics=(Topic.HEALTH,)).excludes(text) is is_excluded


def test_consolidation_leaves_out_what_is_excluded_and_keeps_the_rest(agent):
    said = "I live in Kazan. I have asthma. I work at Acme."
    choose(agent, topics=["health"], words=["acme"])

    agent.say(said, consolidate=True)
    agent.say(said, thread="bobs", subject="bob", consolidate=True)
    run_jobs()

    assert agent.statements() == ["I live in Kazan"]
    assert len(agent.statements(subject_id="bob")) == 3


@pytest.mark.parametrize("strict", ["visitor", "ann"])
def test_in_a_merge_the_stricter_choice_wins(operator, strict):
    operator.say("Before", thread="visit", subject="visitor")
    operator.say("Before")
    choose(operator, subject="visitor", topics=["money"], words=["Debts"])
    choose(operator, subject="ann", topics=["health"], words=["debts", "развод"])
    choose(operator, subject=strict, paused=True)

    merge(operator, "visitor", into="ann")
    for thread in ("visit", "t1"):
        operator.say(f"After, in {thread}", id="m2", thread=thread)

    merged = operator.get(path_of(operator))
    assert (merged["paused"], merged["topics"]) == (True, ["health", "money"])
    assert merged["words"] == ["debts", "развод"]
    assert off_record(operator) == ["After, in visit", "After, in t1"]


def test_excluded_words_stay_out_of_the_audit_log_and_go_with_the_subject(operator):
    change = {"version": 1, "paused": True, "words": [CANARY]}
    path, once = path_of(operator), {"Idempotency-Key": "k"}
    operator.send("PATCH", path, change, headers=once)
    assert canary.in_tables() == {"consolidation_privacy.words"}
    logged = operator.get("audit/", action="privacy")["results"]
    assert [entry["action"] for entry in logged] == ["privacy.exclude", "privacy.pause"]

    operator.post("erasures/", subject_id="ann")
    run_jobs()

    assert canary.in_tables() == set()
    assert not canary.holds(operator.send("PATCH", path, change, headers=once).content)
    assert operator.get(path_of(operator))["paused"] is False
