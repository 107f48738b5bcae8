"""The schedule deletes and archives what the settings say, and nothing else."""

import pytest

from agents.archives import retention
from agents.archives.models import Archive
from agents.contexts import upkeep
from agents.jobs import runner
from agents.jobs.models import Job
from tests import canary
from tests.archives.shelving import archive, archived_names, restore, rows, talk, tidy
from tests.canary import CANARY
from tests.checkpoints.graphs import line
from tests.checkpoints.scripted import Bank, histories, on, say, texts, transcript

pytestmark = pytest.mark.usefixtures("clock")


def contexts(api):
    return len(api.get("contexts/")["results"])


def checkpoints(api):
    return api.get("checkpoints/", thread_id="t1")["results"]


def test_by_default_nothing_but_contexts_ever_goes(saver, admin, clock):
    say(line(saver), "Hello")
    tidy()
    before = rows()

    clock.advance(days=5_000)
    tidy()

    assert (rows(), archived_names(admin)) == (before, [])


def test_each_workspace_keeps_contexts_for_its_own_time(admin, outsider, clock, monkeypatch):
    monkeypatch.setattr(upkeep, "_BATCH", 2)
    admin.patch("workspace/", context_days=2)
    outsider.patch("workspace/", context_days=90)
    for api in [admin] * 5 + [outsider]:
        api.post("contexts/", query="Hello", subject_id="ann")

    for days, left in [(1, (5, 1)), (2, (0, 1)), (80, (0, 1)), (10, (0, 0))]:
        clock.advance(days=days)
        tidy()
        assert (contexts(admin), contexts(outsider)) == left


def test_old_checkpoints_go_and_the_rest_read_as_before(
    new_saver, admin, clock, channel, monkeypatch
):
    monkeypatch.setattr(retention, "CHECKPOINTS_AT_ONCE", 4)
    admin.patch("workspace/", checkpoint_days=30)
    graph = line(new_saver(), channel=channel)
    for turn in ("One", "Two", "Three"):
        say(graph, turn)
    clock.advance(days=20)
    said = say(graph, "Four")
    recent = histories(graph)[:3]

    clock.advance(days=20)
    tidy()
    assert histories(line(new_saver(), channel=channel)) == recent

    clock.advance(days=400)
    tidy()
    assert histories(line(new_saver(), channel=channel)) == [said]
    assert transcript(admin) == said
    assert say(graph, "Five") == [*said, "Five", "Reply 9"]


def test_a_question_that_waits_outlasts_retention_and_can_be_answered(new_saver, admin, clock):
    admin.patch("workspace/", checkpoint_days=1, archive_after_days=1)
    bank = Bank(("Bob", 500))
    bank.on(new_saver()).invoke({"messages": ["Pay Bob"]}, on())
    asking = checkpoints(admin)[0]
    (call,) = admin.get("messages/", thread_id="t1")["results"][-1]["tool_calls"]
    edit = admin.post(
        f"checkpoints/{asking['id']}/fork/", tool_calls={call["id"]: {"to": "Bob", "amount": 5}}
    )

    clock.advance(days=10)
    tidy()

    assert archived_names(admin) == []
    assert [row["id"] for row in checkpoints(admin)] == [edit["id"], asking["id"]]
    assert (texts(bank.go_on(new_saver()))[-1], bank.paid) == ("Done", [("Bob", 5)])


def test_checkpoints_expire_inside_an_archive_too(saver, new_saver, admin, clock):
    admin.patch("workspace/", checkpoint_days=100)
    graph = line(saver, draft=str)
    for draft in (f"{CANARY} " * 20, "Short", "Short"):
        state = graph.invoke({"messages": ["Hello"], "draft": draft}, on())
    thread = archive(admin)
    tidy()
    assert canary.in_tables() == {"archives_chunk.body"}

    clock.advance(days=101)
    tidy()

    assert canary.in_tables() == set()
    assert admin.get("threads/", archived=True)["results"] == [thread]
    assert histories(line(new_saver(), draft=str)) == [texts(state)]


def test_only_threads_with_no_activity_are_archived(admin, outsider, clock):
    admin.patch("workspace/", archive_after_days=365)
    for name in ("idle", "spoken", "saved", "imported", "restored"):
        talk(admin, "Hello", "Hi", thread=name)
    talk(outsider, "Hello", "Hi")
    clock.advance(days=300)
    admin.say("Again", id="m2", thread="spoken")
    admin.post("checkpoints/", thread_id="saved", state={})
    admin.say("Long ago", id="m2", thread="imported", at="2020-01-01")
    archive(admin, "restored")
    restore(admin, "restored")

    clock.advance(days=66)
    tidy()
    assert (archived_names(admin), Archive.objects.count()) == (["idle"], 1)

    admin.say("I live in Kazan", thread="unread", consolidate=True)
    clock.advance(days=366)
    retention.go_round()  # No job has run.
    assert archived_names(admin) == ["idle", "imported", "restored", "saved", "spoken"]
    assert archived_names(outsider) == []


def test_a_backlog_is_worked_off_in_bounded_rounds(admin, clock, monkeypatch):
    monkeypatch.setattr(retention, "THREADS_SEEN", 3)
    monkeypatch.setattr(retention, "THREADS_TAKEN", 2)
    admin.patch("workspace/", archive_after_days=10)
    for n in range(7):
        talk(admin, "Hello", "Hi", thread=f"t{n}")
    clock.advance(days=11)
    for n in range(3):
        admin.say("Again", id="m2", thread=f"t{n}")

    progress = []
    for _ in range(4):
        tidy()
        progress.append(Archive.objects.count())
    assert progress == [0, 2, 4, 4]

    clock.advance(days=11)
    for _ in range(2):
        tidy()
    assert Archive.objects.count() == 7


def test_a_thread_whose_job_has_failed_is_not_queued_again(saver, admin, clock):
    admin.patch("workspace/", checkpoint_days=1)
    say(line(saver), "Hello")
    clock.advance(days=2)
    runner.tidy()
    assert Job.objects.filter(kind="retention").update(status="failed") == 1

    runner.tidy()

    assert Job.objects.filter(kind="retention").count() == 1


def test_the_forecast_is_what_then_happens(saver, admin, clock):
    say(line(saver), "Hello")
    admin.post("contexts/", query="Hello", subject_id="ann")
    tidy()
    clock.advance(days=10)
    say(line(saver), "Hello", on("t2"))
    times = {"context_days": 5, "checkpoint_days": 5, "archive_after_days": 5}

    assert retention.forecast(admin.actor, **times) == retention.Forecast(1, 2, 0, 1)

    admin.patch("workspace/", **times)
    tidy()
    assert (contexts(admin), archived_names(admin), len(checkpoints(admin))) == (0, ["t1"], 1)
    assert retention.forecast(admin.actor, **times) == retention.Forecast(0, 0, 0, 0)
