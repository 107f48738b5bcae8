"""Erasing a whole workspace."""

from concurrent.futures import ThreadPoolExecutor
from io import StringIO

import pytest
from django.core.management import call_command
from django.db import connection, transaction
from django.utils import timezone

from agents.access import accounts, links, locks, people
from agents.access.actor import Actor
from agents.access.models import AuditEntry, User, Workspace
from agents.access.workspaces import ensure_workspace
from agents.core import limits
from agents.core.errors import WorkspaceErased
from agents.erasure import purge
from agents.execution.checks import running
from agents.integrations.webhooks import configuring
from agents.jobs import runner
from agents.jobs.models import Job
from agents.threads.models import Message
from tests.cast import Api, at_once, run_jobs, waiting_for_me
from tests.execution import ledger
from tests.execution.conftest import receiver  # noqa: F401
from tests.execution.files import own_folder, stored_files, upload  # noqa: F401
from tests.running import eventually
from tests.visitors import PASSWORD, Visitor, through_review_link, with_account
from tests.webhooks.hooks import Hook, work

# What belongs to the installation. Accounts go with their last workspace, and the rest hold no
# content: ids, counters and Django's own lists.
OF_NO_WORKSPACE = {
    "access_user",
    "access_identity",
    "access_throttle",
    "jobs_heartbeat",
    "auth_group",
    "auth_group_permissions",
    "auth_permission",
    "django_content_type",
    "django_migrations",
    "django_session",
}


def erase_acme(admin):
    return admin.post("erasures/", 202, workspace="acme")


def status(admin, receipt):
    return admin.get(f"erasures/{receipt['id']}/")["status"]


def sign_in_owner():
    owner = Visitor()
    owner.open_link(accounts.issue_signin_link().url)
    return owner


def test_every_table_hangs_on_a_workspace_so_that_its_erasure_finds_it(db):
    reached, fresh = set(), {Workspace}
    while fresh:
        reached |= fresh
        fresh = {key.field.model for model in fresh for key in purge.dependants(model)} - reached

    tables = set(connection.introspection.table_names())
    assert tables - {model._meta.db_table for model in reached} == OF_NO_WORKSPACE


def test_it_takes_an_admin_and_the_workspaces_own_name(admin, operator, agent, outsider):
    for dry_run in (True, False):
        for caller in (operator, agent):
            caller.post("erasures/", 403, workspace="acme", dry_run=dry_run)
        for name in ("elsewhere", "ACME", "", None, True):
            admin.post("erasures/", 400, workspace=name, dry_run=dry_run)
    admin.post("erasures/", 400, workspace="acme", subject_id="ann")
    admin.post("erasures/", 400, workspace="acme", with_sources=True)

    assert sorted(Workspace.objects.values_list("name", flat=True)) == ["acme", "elsewhere"]


def test_a_dry_run_counts_what_the_receipt_will(admin, outsider):
    for api in (admin, outsider):
        api.home("Kazan", evidence_ref=api.say("I live in Kazan"))

    counts = admin.post("erasures/", 200, workspace="acme", dry_run=True)["counts"]

    held = {"subjects", "threads", "messages", "memories", "access"}
    assert {name: n for name, n in counts.items() if n} == dict.fromkeys(held, 1)
    assert erase_acme(admin)["counts"] == counts


def test_all_access_ends_at_once_and_the_asking_key_reads_only_its_receipt(acme, admin, outsider):
    other_admin, earlier = Api(acme, "admin"), admin.remember("Likes tea")
    earlier = admin.post("erasures/", memory_id=earlier["id"])
    visitors = [with_account(acme, "operator"), through_review_link(acme, "ann")]
    unused = links.issue_review_link(admin.actor, subject="ann").url
    invited = people.invite(admin.actor, email="new@acme.example", role="reader").url

    receipt = erase_acme(admin)

    for expected in ("pending", "done"):
        assert status(admin, receipt) == expected
        assert receipt["id"] in admin.get("memories/", 401)["detail"]
        admin.get(f"erasures/{earlier['id']}/", 401)
        other_admin.get(f"erasures/{receipt['id']}/", 401)
        outsider.get(f"erasures/{receipt['id']}/", 404)
        assert [visitor.get("/").url[:8] for visitor in visitors] == ["/signin/"] * 2
        for url in (unused, invited):
            assert Visitor().open_link(url, password=PASSWORD).status_code == 410
        run_jobs()


def test_its_name_is_free_at_once_and_starts_empty(admin):
    admin.remember("Likes tea")
    ledger.start(admin)
    erase_acme(admin)

    again = Api(ensure_workspace("acme"), "admin")
    again.remember("Likes coffee")
    run_jobs()

    assert again.statements() == ["Likes coffee"]
    assert ledger.start(again, expect=201)["execute"]


def test_only_the_accounts_with_no_other_workspace_go(acme, admin):
    sign_in_owner()
    with_account(acme, "member", subject="ann")
    with_account(acme, "reader", email="both@example.com")
    inviter = Actor.command_line(ensure_workspace("elsewhere").id)
    link = people.invite(inviter, email="both@example.com", role="reader")
    both = Visitor()
    both.open_link(link.url, password=PASSWORD)

    erase_acme(admin)
    run_jobs()

    assert set(User.objects.values_list("email", flat=True)) == {
        accounts.UNCLAIMED_EMAIL,
        "both@example.com",
    }
    assert both.is_signed_in


def test_the_request_marks_no_rows_and_the_job_deletes_a_batch_at_a_time(admin, monkeypatch):
    monkeypatch.setattr(purge, "BATCH", 4)
    monkeypatch.setattr(purge, "TURN_SECONDS", 0)
    lines = [{"role": "user", "content": f"Line {n}"} for n in range(10)]
    admin.post("messages/", thread_id="t", subject_id="ann", consolidate=False, messages=lines)

    receipt = erase_acme(admin)
    left = [Message.objects.count()]
    while job := Job.objects.filter(kind=purge.JOB).first():
        assert status(admin, receipt) == "pending"
        runner.run(job.id)
        left.append(Message.objects.count())

    assert (sorted(set(left)), status(admin, receipt)) == ([0, 2, 6, 10], "done")


def test_an_erasure_that_failed_is_taken_up_again(admin, folder):
    upload(admin, b"log")
    (file,) = stored_files(folder)
    receipt = erase_acme(admin)
    Job.objects.update(status="failed", finished_at=timezone.now())
    assert status(admin, receipt) == "failed"

    runner.tidy()
    run_jobs()

    assert (status(admin, receipt), file.exists()) == ("done", False)


def test_its_waiting_jobs_call_nobody(admin, receiver, caplog):  # noqa: F811
    Hook(admin, receiver)
    admin.post("checks/", action="create_ticket", url=receiver.url + "/{operation_id}")
    ledger.read(admin, ledger.abandoned(admin))
    admin.say("My name is Ann", consolidate=True)
    erase_acme(admin)
    Job.objects.filter(kind=purge.JOB).update(status="running")

    running.queue_due()
    work()

    assert Job.objects.filter(status="succeeded").count() >= 3
    assert (receiver.received, [r for r in caplog.records if r.levelname == "ERROR"]) == ([], [])


def test_the_schedule_goes_on_for_others_while_it_waits_for_its_job(admin, outsider, clock):
    for api in (admin, outsider):
        api.say("I live in Kazan", consolidate=True)
        run_jobs()
    clock.advance(days=limits.RUN_LIFETIME.days + 1)
    erase_acme(admin)

    runner.tidy()

    assert outsider.get("consolidations/")["results"] == []


def test_a_chore_that_meets_its_erasure_goes_on_to_the_next_workspace(
    admin, outsider, clock, monkeypatch
):
    for api in (admin, outsider):
        api.patch("workspace/", context_days=1, archive_after_days=1)
        api.say("Hello")
        api.post("contexts/", query="Hello", subject_id="ann")
    clock.advance(days=2)
    join = locks.join_writers

    def join_unless_acme(workspace_id):
        if workspace_id == admin.actor.workspace_id:
            raise WorkspaceErased
        join(workspace_id)

    monkeypatch.setattr(locks, "join_writers", join_unless_acme)

    runner.tidy()

    assert outsider.get("contexts/")["results"] == []
    assert outsider.get("threads/", archived=False)["results"] == []


def test_an_act_that_takes_no_lock_is_refused_too(admin, receiver):  # noqa: F811
    erase_acme(admin)
    entries = AuditEntry.objects.count()

    with pytest.raises(WorkspaceErased):
        configuring.create_webhook(admin.actor, url=receiver.url, events=["memory.changed"])

    assert AuditEntry.objects.count() == entries


def test_writes_that_waited_for_the_erasure_are_refused(transactional_db, admin):
    admin.post("checkpoints/", thread_id="t1", state={}, checkpoint_id="a")
    writes = {
        "checkpoints/": {"thread_id": "t1", "state": {"n": 1}, "parent_checkpoint_id": "a"},
        "messages/": {"thread_id": "t1", "messages": [{"role": "user", "content": "Hi"}]},
        "memories/": {"statement": "Likes tea"},
        "operations/": {"operation_id": "op", "action": "pay"},
    }
    calls = [lambda sent=sent: admin.send("POST", *sent).status_code for sent in writes.items()]

    with ThreadPoolExecutor(1) as pool, transaction.atomic():
        erase_acme(admin)
        writing = pool.submit(at_once, *calls)
        eventually(lambda: waiting_for_me() == len(calls))

    assert writing.result() == [410] * len(calls)


def test_the_owner_erases_the_last_workspace_and_everything_goes_on_working(db):
    owner = sign_in_owner()
    first = Workspace.objects.get()
    Api(first, "agent").remember("Likes tea")
    assert "Memories</dt><dd>1" in owner.read("/settings/danger/erase/")
    assert owner.post("/settings/danger/erase/", {"workspace": "defualt"}).status_code == 400

    done = owner.post("/settings/danger/erase/", {"workspace": "default"}, follow=True)

    assert b"Go to the dashboard" in done.content
    for _ in ("hidden", "deleted"):
        assert "Likes tea" not in owner.read("/memories/")
        assert sign_in_owner().is_signed_in
        call_command("createkey", workspace="default", role="agent", stdout=StringIO())
        run_jobs()
    assert Workspace.with_hidden.get().id != first.id
    receipt = f"/erasures/{done.context['erasure'].id}/"
    assert receipt in owner.read("/settings/danger/")
    assert "It is gone from the database." in owner.read(receipt)


def test_an_admin_whose_account_goes_still_sees_the_receipt_and_no_other_admin_does(acme):
    leaving, other = with_account(acme, "admin"), with_account(ensure_workspace("other"), "admin")

    shown = leaving.post("/settings/danger/erase/", {"workspace": "acme"}, follow=True)
    run_jobs()

    assert "It is gone from the database." in leaving.read("/erased/")
    assert not leaving.is_signed_in
    receipt = f"/erasures/{shown.context['erasure'].id}/"
    assert other.get(receipt).status_code == 404
    assert receipt not in other.read("/settings/danger/")
