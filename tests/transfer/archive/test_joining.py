"""Importing an archive into a workspace that is not empty, and undoing that."""

import re

import pytest

from agents.archives import archiving, moving
from agents.memory.models import Record
from agents.threads.models import Thread
from tests.cast import Api, run_jobs
from tests.contexts import chats
from tests.execution import ledger
from tests.memory import test_invariants as invariants
from tests.transfer.archive import living
from tests.transfer.archive.living import SAID
from tests.transfer.archive.packing import (
    codes_of,
    content_of,
    exported,
    files_of,
    moved,
    outcomes_of,
    rows_of,
)
from tests.transfer.importing import previewed, undone


@pytest.fixture
def there(other):
    return Api(other, "agent")


@pytest.fixture
def boss(other):
    return Api(other, "operator")


def text_of(workspace):
    return b"".join(files_of(exported(workspace)).values()).decode(errors="replace")


def check_invariants(workspace):
    records = list(Record.objects.filter(workspace=workspace, is_document=False))
    invariants.check_one_value_at_a_time(records)
    invariants.check_ends_are_explained(records)
    invariants.check_disputes_show(records)
    invariants.check_versions(records, {}, after_erasure=False)


def save(api, name, *texts):
    state = {"messages": [chats.user(text, f"m{n}") for n, text in enumerate(texts)]}
    body = {"thread_id": "run", "subject_id": "ann", "consolidate": False}
    body["parent_checkpoint_id"] = next(iter(steps_of(api)), None)
    api.post("checkpoints/", checkpoint_id=name, state=state, **body)


def steps_of(api):
    return [row["checkpoint_id"] for row in api.get("checkpoints/", thread_id="run")["results"]]


def test_its_own_workspace_keeps_what_was_corrected_merged_and_erased_since(acme):
    agent, operator = living.live(acme)
    archive = exported(acme)
    (tea,) = agent.get("memories/", q="green")["results"]
    operator.act("correct", tea, statement="Likes coffee")
    (bob,) = agent.get("subjects/", subject_id="bob")["results"]
    operator.post(f"subjects/{bob['id']}/merge/", into="ann")
    (ann,) = agent.get("subjects/")["results"]
    operator.patch(f"subjects/{ann['id']}/privacy/", version=2, words=[])
    archiving.archive_thread(operator.actor, (thread := Thread.objects.get(name="t1")).id)
    moving.pack(thread)
    before = content_of(exported(acme))

    assert outcomes_of(moved(archive, acme)) == {"repeated"}
    assert content_of(exported(acme)) == before
    assert Thread.objects.get(name="t1").archived_at

    (item,) = agent.get("memories/", q="dark")["results"]
    for target in (
        *({"memory_id": each["id"]} for each in (tea, item)),
        {"thread_id": "t1", "message_id": "m1"},
        {"thread_id": "run", "message_id": "told"},
        {"thread_id": "bobs"},
        {"task_id": "refund"},
    ):
        operator.post("erasures/", **target)
    run_jobs()
    before = content_of(exported(acme))

    assert outcomes_of(moved(archive, acme)) == {"repeated", "skipped"}
    assert content_of(exported(acme)) == before

    operator.post("erasures/", subject_id="ann")
    moved(archive, acme)
    assert {name for name, rows in rows_of(exported(acme)).items() if rows} == {"memories"}


def test_what_came_another_way_and_was_erased_does_not_come_with_an_archive(
    acme, other, agent, there
):
    for api in (agent, there):
        api.say("I earn a million", thread=f"of {api.key.id}", at="2024-01-01")
        secret = api.remember("Has a secret")
        api.remember(f"Is secretive {api.key.id}", derived_from=[secret["id"]])
        ledger.report(api, ledger.start(api, "pay", arguments="an invoice"), "succeeded")
    save(agent, "first", "My diagnosis is asthma", "Hello again")
    there.say("My diagnosis is asthma", thread="run", id="m0")
    Thread.objects.filter(workspace=acme, name="run").update(title="On asthma")
    agent.remember("Needs an inhaler", evidence_ref="run/m0")
    there.post("erasures/", thread_id="run")
    there.post("erasures/", thread_id=f"of {there.key.id}")
    there.post("erasures/", memory_id=secret["id"])
    there.post("erasures/", operation_id="pay")

    moved(exported(acme), other)

    assert not re.findall("asthma|inhaler|secret|invoice", text_of(other))
    assert steps_of(there) == []
    assert there.search("million") == []


def test_an_erasure_stops_an_archive_that_waits_and_holds_the_same(acme, other, agent, there):
    ledger.new_task(agent, "refund")
    moved(archive := exported(acme), other)
    job = previewed(other.id, archive)

    there.post("erasures/", task_id="refund")

    job.refresh_from_db()
    assert job.state == "cancelled"


def test_other_values_for_the_same_keys_are_reconciled_and_an_undo_restores_them(
    acme, other, agent, operator, there, boss
):
    def fact(api, key, value, year, **fields):
        when = {"valid_from": f"{year}-01-01", "evidence_kind": SAID} | fields
        return api.remember(f"{key}: {value}", key=key, value=value, **when)

    fact(there, "home", "Perm", 2021)
    for city, year in (("Omsk", 2020), ("Kazan", 2022)):
        fact(agent, "home", city, year)
    boss.act("confirm", fact(there, "job", "cook", 2020))
    operator.act("confirm", fact(agent, "job", "pilot", 2022))
    boss.act("confirm", fact(there, "pet", "cat", 2020))
    fact(agent, "pet", "cat", 2022)
    fact(there, "car", "Lada", 2020)
    fact(agent, "car", "Volvo", 2022, evidence_kind="inferred")
    boss.act("retract", there.remember("Smokes"))
    for api, theme in ((there, "ours"), (agent, "theirs")):
        api.remember("Likes tea")
        put = {"namespace": ["users", "ann"], "key": "prefs", "value": {"theme": theme}}
        api.post("store/write/", puts=[put])
        ledger.new_task(api, "task", goal=theme)
    agent.remember("Smokes")
    ledger.start(agent, "pay", task_id="task")
    before = there.statements(), there.profile()

    job = moved(exported(acme), other)

    check_invariants(other)
    assert there.profile() == {"home": "Kazan", "job": "cook", "pet": "cat", "car": "Lada"}
    assert there.statements(key="home", valid_at="2021-06-01") == ["home: Perm"]
    assert there.statements().count("Likes tea") == 1
    assert {each["challenger"]["statement"] for each in there.disputes()} == {
        *("job: pilot", "car: Volvo", "Smokes")
    }
    assert job.counts["memories"] == {"found": 7, "created": 4, "disputed": 3}
    assert codes_of(job) == {"name_taken"}
    assert "theirs" not in text_of(other)
    assert ledger.start(there, "pay")["execute"] is False

    assert codes_of(undone(job)) == {"name_taken"}
    check_invariants(other)
    assert (there.statements(), there.profile()) == before
    assert there.disputes() == []


def test_a_later_archive_adds_what_is_new_until_the_thread_goes_on_here(
    acme, other, agent, operator, there
):
    save(agent, "first", "One")
    operator.act("confirm", agent.home("Kazan", valid_from="2020-01-01"))
    moved(exported(acme), other)
    first = content_of(exported(other))
    save(agent, "second", "One", "Two")
    operator.home("Perm")

    job = moved(exported(acme), other)

    assert (steps_of(there), there.profile()) == (["second", "first"], {"home": "Perm"})
    assert (codes_of(job), there.disputes()) == ({"changed_since"}, [])
    undone(job)
    assert there.profile() == {"home": "Kazan"}
    left = content_of(exported(other))
    for name in ("messages.jsonl", "checkpoints.jsonl", "pieces.jsonl"):
        assert left[name] == first[name]

    save(there, "ours", "One")
    save(agent, "third", "One", "Two", "Three")
    assert "thread_has_gone_on" in codes_of(moved(exported(acme), other))
    assert steps_of(there) == ["ours", "first"]


def test_an_undo_keeps_what_was_used_since_and_what_that_rests_on(acme, other, agent, there, boss):
    agent.home("Kazan", evidence_ref=agent.say("I live in Kazan"))
    agent.remember("Likes tea", evidence_ref=agent.say("I like tea", thread="t2"))
    for name in ("used", "unused"):
        ledger.new_task(agent, name)
        ledger.report(agent, ledger.start(agent, name, task_id=name), "unknown")
        agent.post(f"artifacts/?name={name}&task_id={name}", log=name)
    agent.say("Hello", thread="bobs", subject="bob")
    job = moved(exported(acme), other)
    there.say("Hello again", thread="bobs", subject="bob", id="m2")
    boss.act("correct", there.get("memories/", key="home")["results"][0], statement="Казань")
    (task,) = there.get("tasks/", task_id="used")["results"]
    there.patch(f"tasks/{task['id']}/", state_version=task["state_version"], phase="on")

    assert codes_of(undone(job)) == {"kept"}

    left = rows_of(exported(other))
    assert there.statements() == ["Казань"]
    assert [row["thread_id"] for row in left["threads"]] == ["t1", "bobs"]
    assert [row["name"] for row in left["artifacts"]] == ["used"]
    assert [row["operation_id"] for row in left["operations"]] == ["used"]
    assert [row["task_id"] for row in left["tasks"]] == ["used"]


def test_the_stricter_privacy_choices_hold_and_bind_what_arrives(acme, other, agent, there, boss):
    def choose(api, **choices):
        (ann,) = api.get("subjects/")["results"]
        path = f"subjects/{ann['id']}/privacy/"
        return api.patch(path, version=api.get(path)["version"], **choices)

    agent.remember("Plays chess")
    agent.remember("Likes tea")
    choose(agent, words=["tea"], paused=True)
    there.remember("Is new here")
    choose(there, words=["chess"])

    job = moved(archive := exported(acme), other)

    assert codes_of(job) == {"choices_added", "topic_excluded"}
    assert there.statements() == ["Is new here", "Likes tea"]
    assert (choose(there)["words"], choose(there)["paused"]) == (["chess", "tea"], True)
    choose(boss, paused=False)
    moved(archive, other)
    assert choose(there)["paused"] is False
