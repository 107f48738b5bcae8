import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from html import unescape
from random import Random
from threading import Event
from uuid import UUID
from zoneinfo import ZoneInfo

import pytest
import time_machine
from django.apps import apps
from django.db import connection, transaction
from django.db.models import F
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from agents.access.models import AuditEntry
from agents.access.workspaces import ensure_workspace
from agents.core.ids import first_id_at, new_id
from agents.dashboard import counting
from agents.dashboard.demo.loading import load_demo
from agents.dashboard.models import Bookmark, Measurement, Tally
from agents.dashboard.overview import storage, tallies
from agents.dashboard.visit import TIME_ZONE_COOKIE
from agents.erasure import erase
from agents.execution.artifacts.uploading import store_artifact
from agents.execution.models import Attempt
from agents.jobs import runner
from agents.jobs.models import Job
from tests.cast import Api, at_once, run_jobs
from tests.dashboard.pages import words
from tests.visitors import with_account

NOW = datetime(2026, 11, 10, 12, 1, tzinfo=UTC)  # Clocks went back in the 30 days before.


def log(workspace, at, action="memory.create"):
    id = UUID(int=first_id_at(at).int | new_id().int % 2**80)
    AuditEntry.objects.create(id=id, workspace=workspace, at=at, action=action, actor_type="key")


def series(api, name, **query):
    return {d["date"]: d[name] for d in api.get("overview/", **query)["days"] if d[name]}


def total(api, name):
    return sum(series(api, name).values())


def parts(api):
    return {part["name"]: part for part in api.get("overview/")["storage"]["parts"]}


def rows_behind(visitor, url):
    html = visitor.get(unescape(url)).content.decode()
    more = re.search(r'href="([^"]*cursor=[^"]*)">Next page', html)
    rows = len(re.findall(r"<\w+ [^>]*data-item", html))
    return rows + (rows_behind(visitor, more[1]) if more else 0)


@pytest.mark.parametrize("zone", ["UTC", "Asia/Kathmandu", "America/St_Johns"])
def test_days_are_exact_in_any_zone_however_far_the_tallies_have_come(
    acme, reader, zone, monkeypatch
):
    dice, other = Random(zone), ensure_workspace("other")
    midnight = datetime(2026, 11, 2, tzinfo=ZoneInfo(zone))
    times = [midnight, midnight - timedelta(milliseconds=1), NOW]
    times += [NOW - timedelta(days=dice.uniform(0, 35)) for _ in range(80)]
    made = [(at, dice.choice(["memory.create", "thread.append", "memory.correct"])) for at in times]
    for at, action in made:
        log(acme, at, action)
        log(acme, at, "key.create")
    log(other, NOW - timedelta(days=1))
    days = [(str(at.astimezone(ZoneInfo(zone)).date()), action) for at, action in made]
    first = str(NOW.astimezone(ZoneInfo(zone)).date() - timedelta(days=29))
    writes = Counter(day for day, action in days if day >= first and action != "memory.correct")
    fixes = Counter(day for day, action in days if day >= first and action == "memory.correct")
    monkeypatch.setattr(tallies, "BATCH", 41)
    monkeypatch.setattr(tallies, "_TURN_SECONDS", 0)

    marks = set()
    with time_machine.travel(NOW, tick=False):
        for _ in range(7):
            assert series(reader, "writes", time_zone=zone) == writes
            assert series(reader, "corrections", time_zone=zone) == fixes
            tallies.catch_up()
            marks.add(Bookmark.objects.filter(workspace=acme).values_list("before").first())
        assert len(marks - {None}) >= 4
        AuditEntry.objects.filter(at__lt=NOW).delete()  # They are no longer read.
        assert series(reader, "writes", time_zone=zone) == writes


def test_an_entry_that_is_committed_late_is_still_counted(transactional_db, acme, reader):
    written, may_commit = Event(), Event()

    def write_slowly():
        with transaction.atomic():
            log(acme, NOW - timedelta(seconds=61))
            written.set()
            may_commit.wait(30)
        connection.close()

    log(acme, NOW - timedelta(hours=1))
    with time_machine.travel(NOW, tick=False), ThreadPoolExecutor() as pool:
        pool.submit(write_slowly)
        written.wait(30)
        at_once(tallies.catch_up, tallies.catch_up, tallies.catch_up)
        may_commit.set()
        pool.shutdown()

        assert sum(Tally.objects.values_list("writes", flat=True)) == 1
        assert total(reader, "writes") == 2


def test_the_workers_keep_tallies_and_drop_those_that_no_chart_shows(acme):
    log(acme, timezone.now() - timedelta(days=20))
    runner.sweep()
    runner.tidy()
    assert Tally.objects.get().writes == 1

    with time_machine.travel(timezone.now() + timedelta(days=13)):
        runner.tidy()
    assert not Tally.objects.exists()


@pytest.mark.long
def test_every_figure_leads_to_a_list_of_just_what_it_counts(db):
    load_demo()
    demo = ensure_workspace("demo")
    viewer = with_account(demo, "reader")
    viewer.cookies[TIME_ZONE_COOKIE] = "Pacific/Auckland"
    tallies.catch_up()
    storage.measure(demo.id, demo.id)
    html = viewer.read("/overview/")

    sums = re.findall(r'class="sum" href="([^"]*)"[^>]*>(\d+)', html)
    bars = re.findall(r'href="([^"]*)" tabindex="-?[01]"><svg.*?<b>(\d+)', html)
    rows = re.findall(
        r'href="([^"]*)" data-open>.*\n *<td class="number">(?:\s*<span.*?>)?(\d+)', html
    )
    jobs = re.findall(r'href="(/health/[^"]*)">(\d+)<', html)
    counted = [*sums, *bars[::6], *((u, n) for u, n in rows if "/health/" not in u), *jobs]

    assert (len(sums), len(bars) > 30, len(rows) > 12, bool(jobs)) == (3, True, True, True)
    assert [(url, int(n)) for url, n in counted] == [
        (u, rows_behind(viewer, u)) for u, _ in counted
    ]


def test_an_unknown_outcome_counts_once_until_it_is_erased(agent, reader):
    def start(name, **more):
        return agent.post("operations/", operation_id=name, action=name, arguments={}, **more)

    def report(started, outcome, receipt=None):
        said = {"attempt_token": started["attempt_token"], "outcome": outcome, "receipt": receipt}
        agent.post(f"operations/{started['id']}/receipts/", **said)

    report(start("plain"), "succeeded")
    doubted = start("doubted", subject_id="ann")
    for outcome, receipt in [("unknown", 1), ("unknown", 2), ("succeeded", 3)]:
        report(doubted, outcome, receipt)
    Attempt.objects.filter(operation=start("crashed")["id"]).update(lease_ends_at=F("started_at"))
    assert total(reader, "unknown_outcomes") == 2

    agent.post("erasures/", subject_id="ann")
    assert total(reader, "unknown_outcomes") == 1


def test_the_backlog_has_the_oldest_of_each_kind_and_each_queues_lag(
    acme, agent, reader, monkeypatch
):
    monkeypatch.setattr(counting, "COUNT_CAP", 2)
    for year in (2021, 2020, 2022):
        agent.remember(f"Visited in {year}", review_after=f"{year}-01-01")
    Job.objects.all().delete()
    now = timezone.now()
    for workspace, minutes in [(acme, -5), (acme, 60), (ensure_workspace("other"), -50)]:
        due_at = now + timedelta(minutes=minutes)
        Job.objects.create(
            workspace=workspace, kind=storage.KIND.name, target_id=acme.id, due_at=due_at
        )

    Job.objects.create(  # Its worker died.
        workspace=acme,
        kind=erase.JOB,
        target_id=acme.id,
        status="running",
        due_at=now - timedelta(minutes=2),
    )

    with time_machine.travel(now, tick=False):
        found = reader.get("overview/")

    assert [each for each in found["inbox"] if each["count"] or each["oldest_at"]] == [
        {"kind": "due", "count": 2, "capped": True, "oldest_at": "2020-01-01T00:00:00Z"}
    ]
    assert [each for each in found["jobs"] if each["queued"] or each["lag_seconds"]] == [
        {"queue": "quick", "queued": 0, "running": 1, "lag_seconds": 120},
        {"queue": "bulk", "queued": 2, "running": 0, "lag_seconds": 300},
    ]


def test_storage_is_this_workspaces_and_follows_an_erasure(acme, agent, reader):
    agent.say(Random(1).randbytes(10_000).hex())
    store_artifact(agent.actor, b"x" * 500, name="a.txt", subject="ann")
    Api(ensure_workspace("other"), "agent").remember("Likes tea")
    assert reader.get("overview/")["storage"] is None

    runner.tidy()
    run_jobs()
    before = parts(reader)
    assert before["threads"]["count"] == 1
    assert before["threads"]["database_bytes"] > 10_000
    assert before["artifacts"]["file_bytes"] == 500
    assert (before["memories"]["count"], before["memories"]["database_bytes"]) == (0, 0)

    Measurement.objects.update(rests_until=timezone.now())
    runner.tidy()
    assert not Job.objects.filter(kind=storage.KIND.name, status="queued").exists()

    agent.post("erasures/", subject_id="ann")
    run_jobs()
    runner.tidy()
    run_jobs()
    after = parts(reader)
    assert after["threads"]["database_bytes"] == after["artifacts"]["file_bytes"] == 0


def test_storage_leaves_out_only_tables_that_belong_to_no_workspace():
    ours = [model for model in apps.get_models() if model.__module__.startswith("agents.")]
    left_out = {model.__name__ for model in ours if not storage.path_to_workspace(model)}

    assert left_out == {"Workspace", "User", "Identity", "Throttle", "Heartbeat", "Erasure"}


def test_the_page_takes_the_same_queries_however_much_there_is(acme, agent, staff):
    def queries():
        with CaptureQueriesContext(connection) as captured:
            staff.read("/overview/")
        return len(captured)

    staff.read("/overview/")
    empty = queries()
    for number in range(3):
        agent.remember(f"Visited {number}", review_after="2020-01-01")
        log(acme, timezone.now() - timedelta(days=number + 1))
    tallies.catch_up()
    storage.measure(acme.id, acme.id)

    assert queries() == empty


def test_an_empty_workspace_says_what_will_appear(staff):
    text = words(staff.read("/overview/"))

    assert "will be charted here" in text
    assert "will be counted here" in text
    assert "Not measured yet" in text


@pytest.mark.parametrize("zone", ["Mars/Olympus", "Europe", "../UTC", "x" * 200])
def test_a_zone_that_does_not_exist_is_refused(reader, zone):
    assert reader.get("overview/", 400, time_zone=zone)["errors"][0]["field"] == "time_zone"
