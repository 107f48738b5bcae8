"""An imported fact holds when its file says, and is known from when its file says."""

import json
from itertools import product

import pytest
from django.utils import timezone

from agents.memory.models import Evidence, Record
from agents.memory.status import status_of
from tests.transfer.importing import facts, imported, problems, undone
from tests.transfer.mutating import seeds

VAN = {"id": "a", "statement": "Drives a van"}
BIKE = {"id": "b", "statement": "Rides a bike", "supersedes": "a"}
ENDED_VAN = VAN | {"valid_from": "2020-01-01", "valid_to": "2024-01-01"}


@pytest.mark.parametrize(("status", "order"), [("expired", 1), ("superseded", -1)])
def test_what_has_ended_with_no_date_displaces_nothing(acme, operator, status, order):
    now = {"statement": "Lives in Perm", "key": "home", "value": "Perm", "valid_from": "2024-01-01"}
    once = {"statement": "Lived in Kazan", "key": "home", "value": "Kazan", "status": status}

    job = imported(acme.id, facts(*[now, once][::order]))

    assert operator.profile() == {"home": "Perm"}
    assert job.counts["memories"] == {"found": 2, "created": 2}


def test_what_has_ended_with_no_date_disputes_nothing(acme, agent):
    said = agent.say("I live in Ufa", at="2022-01-01")
    agent.home("Ufa", evidence_kind="explicit_user_statement", evidence_ref=said)

    imported(acme.id, facts({"statement": "In Perm", "key": "home", "status": "expired"}))

    assert agent.get("memories/", key="home")["results"][0]["status"] == "active"


def test_a_successor_takes_over_whatever_dates_are_missing(acme):
    olds = [{}, {"recorded_at": "2020-01-01"}, {"recorded_at": "2023-01-01"}]
    news = [{}, {"valid_from": "2022-01-01"}]
    rows = []
    for n, (status, old, new) in enumerate(product(["active", "superseded"], olds, news)):
        whose = {"subject_id": f"s{n}"}
        rows += [VAN | old | whose | {"status": status}, BIKE | new | whose]

    assert problems(imported(acme.id, facts(*rows))) == {}

    stored = {(r.statement, status_of(r, timezone.now())) for r in Record.objects.all()}
    assert stored == {("Drives a van", "superseded"), ("Rides a bike", "active")}


@pytest.mark.parametrize("status", ["proposed", "retracted"])
def test_a_successor_that_does_not_hold_revives_nothing(acme, operator, status):
    imported(acme.id, facts(ENDED_VAN, BIKE | {"valid_from": "2024-01-01", "status": status}))

    assert operator.statements() == []


def test_undoing_a_successor_leaves_its_predecessor_ended(acme, operator):
    imported(acme.id, facts(ENDED_VAN))

    undone(imported(acme.id, facts(BIKE | {"valid_from": "2024-01-01"})))

    assert operator.statements() == []
    assert operator.statements(valid_at="2022-01-01") == ["Drives a van"]


def test_undoing_a_repeat_takes_back_its_sources_and_its_earlier_start(acme, operator):
    before = operator.remember("Likes tea")
    row = {"statement": "Likes tea", "valid_from": "2020-01-01", "evidence_ref": "crm/7"}

    undone(imported(acme.id, facts(row | {"quote": "Tea, please"})))

    assert Evidence.objects.count() == 1
    assert operator.read(before)["valid_from"] == before["valid_from"]


def test_a_value_is_known_to_be_replaced_once_its_successor_is_known(acme, operator):
    old, new = VAN | {"recorded_at": "2020-01-01"}, BIKE | {"recorded_at": "2022-01-01"}

    imported(acme.id, facts(old, new))

    assert operator.statements(known_at="2021-01-01") == ["Drives a van"]
    assert operator.statements(known_at="2023-01-01") == ["Rides a bike"]


def test_a_memory_that_was_changed_back_holds_again(acme, operator):
    for year, drink in enumerate(["tea", "coffee", "tea"], 2020):
        times = {"recorded_at": "2020-01-01", "updated_at": f"{year}-01-01"}
        imported(acme.id, facts({"id": "1", "statement": f"Likes {drink}", **times}))

    assert operator.statements() == ["Likes tea"]


def test_an_edges_end_is_known_only_from_when_it_was_noticed(acme, agent):
    imported(acme.id, seeds("graphiti")["graphiti/edges.json"])

    assert agent.statements(known_at="2024-07-01") == ["Ann works at Acme"]
    assert agent.statements(known_at="2024-10-01") == ["Ann works at Globex"]


def test_an_edge_that_has_ended_since_the_last_import_ends_here_too(acme, agent):
    ended, _ = json.loads(seeds("graphiti")["graphiti/edges.json"])
    imported(acme.id, json.dumps([ended | {"invalid_at": None, "expired_at": None}]))

    job = imported(acme.id, json.dumps([ended]))

    assert (job.counts["memories"], agent.statements()) == ({"found": 1, "changed": 1}, [])
    undone(job)
    assert agent.statements() == ["Ann works at Acme"]


@pytest.mark.parametrize(
    "end", [{"status": "expired"}, {"status": "retracted"}, {"valid_to": "2999-01-01"}]
)
def test_a_file_does_not_end_what_somebody_else_stated_and_says_so(acme, operator, end):
    operator.remember("Likes tea", external_id="1")

    job = imported(acme.id, facts({"id": "1", "statement": "Likes tea", **end}))

    assert (problems(job), operator.statements()) == ({"end_not_taken": 1}, ["Likes tea"])
