"""A home or a job comes up for review after a year, in the same way for people and for agents."""

from random import Random

import pytest
from django.utils import timezone

from agents.consolidation.rules.profile import KEYS
from agents.memory import ageing, reading
from agents.memory.models import Record
from tests.cast import run_jobs
from tests.contexts.chats import ask, items
from tests.memory.seeds import seeds
from tests.visitors import through_review_link, with_account

pytestmark = pytest.mark.usefixtures("clock")


def in_review(api):
    return sorted(record.key for record in reading.due_for_review(api.actor))


def to_ask(api):
    told = items(ask(api, "Hello"), "profile")
    assert all("old" in item["marks"] for item in told if "hint" in item)
    return sorted(item["key"] for item in told if "ask" in item.get("hint", ""))


def due(api):
    assert in_review(api) == to_ask(api)
    return in_review(api)


def test_a_home_comes_up_after_a_year_and_rests_once_confirmed(acme, agent, operator, clock):
    agent.say("My name is Ann. I live in Kazan.", consolidate=True)
    run_jobs()
    clock.advance(days=364)
    assert due(agent) == []

    clock.advance(days=2)
    ann = through_review_link(acme, "ann")
    assert due(agent) == ["home"]
    for page in (ann.read("/review/"), with_account(acme, "operator").read("/")):
        assert "Is this still true?" in page
        assert "Kazan" in page

    ann.act("confirm", *agent.get("memories/", key="home")["results"])
    assert "Kazan" not in ann.read("/review/")
    clock.advance(days=364)
    assert due(agent) == []
    clock.advance(days=2)
    assert due(agent) == ["home"]


def test_it_goes_by_the_key_however_that_is_spelt(agent, clock):
    keys = ["age", "employer", "homeCity", "user.job_title", "Current Role", "Город"]
    for key in [*keys, "name", "diet", "favourite_city", "language", "page"]:
        agent.remember(f"Has a {key}", key=key, value="x")

    clock.advance(days=366)

    assert due(agent) == sorted(keys)


def test_the_year_runs_from_when_it_was_said_and_not_from_when_it_was_stored(agent):
    agent.home("Kazan", evidence_ref=agent.say("I live in Kazan", at="2024-01-01"))
    agent.remember("Works at Mayak", key="employer", value="Mayak", valid_from="2001-01-01")

    assert due(agent) == ["home"]


@pytest.mark.parametrize("days", [300, 400])
def test_saying_it_again_starts_the_year_anew(agent, clock, days):
    agent.home("Kazan")
    clock.advance(days=days)

    agent.home("Kazan", evidence_ref=agent.say("I still live in Kazan"))

    clock.advance(days=364)
    assert due(agent) == []
    clock.advance(days=2)
    assert due(agent) == ["home"]


def test_an_agent_that_asks_and_hears_the_same_is_not_told_to_ask_again(agent, clock):
    agent.home("Kazan", review_after="2026-07-01")
    clock.advance(days=31)
    assert due(agent) == ["home"]

    agent.home("Kazan", evidence_ref=agent.say("Yes, still Kazan"))

    assert due(agent) == []


def test_a_date_that_was_given_is_kept_to(agent, clock):
    agent.home("Kazan", review_after="2030-01-01")
    agent.remember("Is 30", key="age", value=30, review_after="2020-01-01")
    assert due(agent) == ["age"]

    clock.advance(days=400)

    assert due(agent) == ["age"]


@pytest.mark.parametrize("seed", seeds(1))
def test_whatever_happens_people_and_agents_are_asked_about_the_same(seed, agent, operator, clock):
    random, ever_due = Random(seed), set()
    for step in range(14):
        key, value = random.choice(["home", "role", "diet"]), random.choice("ab")
        soon = {"review_after": timezone.now().isoformat()} if random.random() < 0.2 else {}
        cited = {"evidence_ref": agent.say(value, id=f"m{step}")} if random.random() < 0.5 else {}
        written = agent.remember(f"{key} is {value}", key=key, value=value, **soon, **cited)
        if random.random() < 0.3:
            operator.act("confirm", written)
        clock.advance(days=random.choice([1, 200, 400]))
        ever_due.update(due(agent))

    assert ever_due


def test_the_rules_and_the_review_agree_on_which_keys_age():
    reviewed = {key for key in KEYS if ageing.is_reviewed(Record(key=key))}

    assert reviewed == {key for key in KEYS if KEYS[key].ages}
