"""An archive imports back whole."""

from contextlib import contextmanager, suppress
from random import Random

import pytest
import time_machine
from django.db import transaction
from langgraph.checkpoint.memory import InMemorySaver

from agents.access.workspaces import ensure_workspace
from agents.core.errors import Refusal
from agents.execution.models import Task
from agents.execution.tasks import journal
from agents.memory.models import Record
from agents.transfer.archive import reading
from tests.cast import Api, Clock, run_jobs
from tests.checkpoints.conftest import (  # noqa: F401
    _nothing_leaves_the_machine,
    new_saver,
    wire,
)
from tests.checkpoints.test_differential import Player
from tests.execution import ledger
from tests.execution.test_invariants import World
from tests.memory import test_invariants as records
from tests.memory.seeds import seeds
from tests.transfer.archive import living
from tests.transfer.archive.packing import (
    codes_of,
    content_of,
    exported,
    moved,
    outcomes_of,
    rows_of,
    shown,
)
from tests.transfer.archive.test_joining import check_invariants
from tests.transfer.importing import undone

STEPS = 12


@contextmanager
def on_another_server():
    """Its ids are free again afterwards."""
    with transaction.atomic():
        yield ensure_workspace("far")
        transaction.set_rollback(True)


def ids_in(archive):
    return {row["id"] for rows in rows_of(archive).values() for row in rows if "id" in row}


def links_in(archive):
    """How many of the ids that its memories name are those of its memories."""
    memories = rows_of(archive)["memories"]
    named = [id for memory in memories for id in memory["copy_of"]]
    for row in (row for memory in memories for row in (memory, *memory["versions"])):
        named += [row["superseded_by"], *(source["id"] for source in row["derived_from"])]
    return sum(named.count(memory["id"]) for memory in memories)


def act_at_random(
    seed,
    workspace,
    traveller,
):
    agent, operator = Api(workspace, "agent"), Api(workspace, "operator")
    run, world = (
        records.Run(seed, agent, operator, traveller),
        World(seed, agent.actor, operator.actor),
    )
    for _ in range(STEPS):
        run.step()
        with suppress(Refusal):
            world.act()
    run_jobs()


def put_at_random(seed, workspace):
    agent, operator = Api(workspace, "agent"), Api(workspace, "operator")
    random, name = Random(seed), {"namespace": ["users", "ann"], "key": "prefs"}
    for _ in range(5):
        value = random.choice([None, {"a": 1.0}, {"a": 2, "b": "dark"}, {"b": 1e16}])
        sent = name | {"value": value, "ttl": random.choice([None, 5])}
        (put,) = agent.post("store/write/", puts=[sent])["puts"]
        if value and random.random() < 0.4:
            body = {"version": agent.read({"id": put["memory_id"]})["version"], "value": {"a": 3}}
            operator.send("PATCH", f"memories/{put['memory_id']}/", body)


@pytest.mark.parametrize("seed", seeds(1))
def test_any_history_comes_back_as_it_was(other, seed, monkeypatch):
    monkeypatch.setattr(reading, "_PART_MEMORIES", 3)
    are_ids_free = seed % 2 == 0
    with time_machine.travel(Clock.START, tick=False) as traveller:
        with on_another_server() if are_ids_free else transaction.atomic():
            act_at_random(seed, origin := ensure_workspace("origin"), traveller)
            put_at_random(seed, origin)
            before, archive = shown(origin), exported(origin)

        job = moved(archive, other)

        assert (outcomes_of(job), codes_of(job)) == ({"created"}, set())
        again = exported(other)
        assert content_of(again) == content_of(archive)
        assert ids_in(again) & ids_in(archive) == (ids_in(archive) if are_ids_free else set())
        assert shown(other) == before
        task = Task.objects.get(workspace=other)
        assert journal.rebuild(task) == journal.state_of(task)
        assert links_in(again) == links_in(archive)

        assert outcomes_of(moved(archive, other)) == {"repeated"}
        assert codes_of(undone(job)) == set()
        assert not any(rows_of(exported(other)).values())


@pytest.mark.parametrize("seed", seeds(1))
def test_any_two_histories_join_without_breaking_a_rule(other, seed):
    def decided():
        found = Record.objects.filter(id__in=ours, decided_at__isnull=False, source_ids=[])
        return set(found.values_list("id", "statement", "standing", "valid_to"))

    def in_force():
        return {m["id"]: m for m in Api(other, "reader").get("memories/")["results"]}

    with time_machine.travel(Clock.START, tick=False) as traveller:
        with on_another_server() as origin:
            act_at_random(seed + 1_000, origin, traveller)
            archive = exported(origin)
        act_at_random(seed, other, traveller)
        ours = set(Record.objects.values_list("id", flat=True))
        before, held = decided(), in_force()

        job = moved(archive, other)

        check_invariants(other)
        assert {row for row in before if row[2] == "accepted"} <= decided()
        records.check_disputes_can_go_either_way(Api(other, "operator"))
        assert "created" not in outcomes_of(moved(archive, other))
        assert "kept" not in codes_of(undone(job))
        check_invariants(other)
        assert set(Record.objects.values_list("id", flat=True)) == ours
        # What was derived from a value that the import had replaced waits for a person.
        waiting = Record.objects.filter(standing="suspended", review_reason="source_changed")
        derived = {str(record.id) for record in waiting if record.source_ids}
        assert {id: m["statement"] for id, m in in_force().items()} == {
            id: m["statement"] for id, m in held.items() if id not in derived
        }


def test_what_was_imported_works_as_it_did(acme, other, monkeypatch):
    monkeypatch.setattr(reading, "_PART_ROWS", 4)
    living.live(acme)
    archive = exported(acme)

    moved(archive, other)
    run_jobs()

    assert content_of(again := exported(other)) == content_of(archive)
    assert not ids_in(again) & ids_in(archive)
    assert shown(other) == shown(acme)
    agent, at_home = Api(other, "agent"), Api(acme, "agent")
    for query in ("Kazan", "green tea", "Lisbon", "dark", "refunds"):
        found = [hit["text"] for hit in agent.search(query)]
        assert found
        assert found == [hit["text"] for hit in at_home.search(query)]
    assert ledger.start(agent, "pay", task_id="refund")["execute"] is False
    assert ledger.start(agent, "mail", 422, action="mail", arguments={"to": "another"})
    assert ledger.start(agent, "again", 409, action="mail", refuse_similar=True)
    (file,) = agent.get("artifacts/")["results"]
    assert agent.send("GET", f"artifacts/{file['id']}/content/").getvalue() == living.FILE
    assert agent.get("tasks/")["results"][0]["artifact_refs"] == [file["id"]]
    assert agent.home("Perm", evidence_kind=living.SAID)["outcome"] == "repeat"

    # Links lead to this workspace's rows: what is erased here takes along what rests on it.
    (tea,) = agent.get("memories/", q="green")["results"]
    agent.post("erasures/", memory_id=tea["id"])
    agent.post("erasures/", task_id="refund")
    left = agent.statements(status="all")
    assert not [each for each in left if "matcha" in each or "Refund order" in each]
    assert content_of(exported(acme)) == content_of(archive)


def test_a_general_fact_or_a_procedure_is_not_proposed_again(other, agent, operator, acme):
    def refund(api, name):
        task = ledger.new_task(api, name, goal="Refund an order", subject_id="ann")
        ledger.report(api, ledger.start(api, name, task_id=name), "succeeded", {"id": 1})
        ledger.move(api, task, "completed")

    def miss(api, day):
        api.remember("Missed the morning train", kind="episodic", valid_from=f"2026-03-0{day}")

    refund(agent, "first")
    for day in (1, 2, 3):
        miss(agent, day)
    run_jobs()
    proposed = agent.get("memories/", status="proposed")["results"]
    assert len(proposed) == 2
    for each in proposed:
        operator.act("correct", each, statement=f"In my own words: {each['kind']}")

    moved(exported(acme), other)
    refund(there := Api(other, "agent"), "second")
    miss(there, 4)
    run_jobs()

    assert there.get("memories/", status="proposed")["results"] == there.disputes() == []


def test_only_messages_that_still_waited_are_consolidated(acme, other, agent):
    agent.say("I live in Kazan", id="read")
    agent.say("My name is Ann", id="waiting", consolidate=True)

    moved(exported(acme), other)
    run_jobs()

    assert Api(other, "agent").profile() == {"name": "Ann"}


@pytest.mark.parametrize("seed", seeds(1))
def test_a_random_graph_goes_on_from_its_import(seed, new_saver, acme, other, monkeypatch):  # noqa: F811
    monkeypatch.setattr(reading, "_PART_ROWS", 20)
    in_memory = InMemorySaver()
    expected, real = Player(seed, lambda: in_memory), Player(seed, new_saver)
    for _ in range(3):
        assert real.act() == expected.act()
    archive = exported(acme)
    moved(archive, other)
    assert content_of(exported(other)) == content_of(archive)

    key = Api(other, "agent")
    real.new_saver = lambda: new_saver(key)
    real.restart()
    for _ in range(2):
        assert real.act() == expected.act()
    assert real.history() == expected.history()
