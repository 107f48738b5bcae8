"""What a restore puts back, what it takes away, and what it no longer trusts."""

import io
import uuid
from contextlib import contextmanager

import pytest
from django.contrib.postgres.operations import AddIndexConcurrently
from django.contrib.sessions.backends.db import SessionStore
from django.contrib.sessions.models import Session
from django.db import connection, migrations, models
from django.db.migrations.loader import MigrationLoader

from agents.access.models import Link
from agents.execution.artifacts import storage, uploading
from agents.execution.operations.restored import ACTION
from memoryadmin.backups import container, files, precautions, report, secret_key, tables
from memoryadmin.launcher.home import Home
from tests.backups.copies import assert_same_but_for_the_audit, files_in, restored, state, taken
from tests.backups.test_taking import stored
from tests.cast import Api, run_jobs
from tests.execution import ledger
from tests.execution.files import stored_files
from tests.execution.test_artifacts import bucket, s3_server, use_bucket  # noqa: F401
from tests.transfer.archive import living

pytestmark = pytest.mark.usefixtures("folder")


def failed(agent, name, **body):
    started = ledger.start(agent, name, **body)
    ledger.report(agent, started, "failed")
    return started


def test_every_row_and_file_comes_back_and_nothing_later_stays(acme, folder):
    agent, operator = living.live(acme)
    agent.say("Tabs\tand \\N and\r\n\\.\nbreaks, ещё 🙂", thread="odd")
    erased, damaged = stored(agent, b"erased later"), stored(agent, b"damaged later")
    uploading.store_artifact(agent.actor, b"", name="empty")
    with connection.cursor() as cursor:
        cursor.execute("CREATE TABLE somebody_elses AS SELECT 1")
        cursor.execute("UPDATE recall_passage SET embedding = '[0.25,-1e-4]', space = 7")
    body, before = taken(), state(folder)

    stored(agent, b"stored later")
    ledger.start(agent, "started later")
    operator.post("erasures/", artifact_id=erased)
    run_jobs()
    next(folder.rglob(damaged)).write_bytes(b"DAMAGED LATER")
    with connection.cursor() as cursor:
        cursor.execute("CREATE TABLE memory_of_a_later_release (id int)")
    outcome = restored(body)

    assert_same_but_for_the_audit(before, state(folder))
    with container.opened(io.BytesIO(body)) as backup:
        told = "\n".join(report.of_restore(backup.manifest, outcome))
    assert "The replaced database had: 1\n" in told
    assert f"had erased the artifact {erased}" in told
    agent.say("I play the oboe", thread="new")
    assert "oboe" in str(agent.search("oboe"))


@pytest.mark.long
def test_a_failure_at_the_last_moment_leaves_all_as_it_was(operator, folder, tmp_path):
    erased = stored(operator, b"only in the backup")
    body = taken()
    operator.post("erasures/", artifact_id=erased)
    run_jobs()
    stored(operator, b"only here")
    home = Home(tmp_path / "home")
    before = home.secret("secret_key"), state(folder)

    @contextmanager
    def fail():
        with container.opened(io.BytesIO(body)) as backup, secret_key.installing(backup, home):
            assert home.secret("secret_key") != before[0]
            assert len(stored_files(folder)) == 2
            raise KeyboardInterrupt
        yield

    with pytest.raises(KeyboardInterrupt):
        restored(body, alongside=fail)
    assert (home.secret("secret_key"), state(folder)) == before


@pytest.mark.long
def test_a_backup_moves_between_a_folder_and_a_bucket(agent, folder, request):
    content = bytes(range(256)) * 40_000  # more than one part of an upload
    id = stored(agent, content)
    body, in_folder = taken(), files_in(folder)
    store = request.getfixturevalue("bucket")
    storage.save(uuid.uuid4(), iter([b"of the replaced state"]))
    restored(body)

    assert files_in(store.root / "a/prefix") == in_folder
    assert agent.send("GET", f"artifacts/{id}/content/").getvalue() == content
    with container.opened(io.BytesIO(taken())) as backup:
        assert [b"".join(backup.read(part)) for part in backup.manifest.files.values()] == [content]


@pytest.mark.long
def test_an_older_backup_is_migrated_forward(agent, monkeypatch):
    agent.say("Said before the upgrade")
    body, load_disk = taken(), MigrationLoader.load_disk

    class Later(migrations.Migration):
        atomic = False
        dependencies = MigrationLoader(None).graph.leaf_nodes()
        operations = [
            migrations.AddField("message", "shouted", models.TextField(null=True)),
            migrations.RunSQL("UPDATE threads_message SET shouted = upper(text)"),
            AddIndexConcurrently("message", models.Index(fields=["shouted"], name="by_shout")),
        ]

    def with_later(loader):
        load_disk(loader)
        loader.disk_migrations["threads", "9999_later"] = Later("9999_later", "threads")

    monkeypatch.setattr(MigrationLoader, "load_disk", with_later)

    assert restored(body).migrations_applied == 1
    assert tables.query("SELECT shouted FROM threads_message") == [("SAID BEFORE THE UPGRADE",)]
    assert tables.query("SELECT to_regclass('by_shout')::text") == [("by_shout",)]


def test_a_worker_deletes_the_replaced_files_that_a_dead_restore_left(acme, folder):
    storage.save(id := uuid.uuid4(), iter([b"of the replaced state"]))
    files.condemn([id])
    uploading.discard_stale()
    assert not stored_files(folder)


def test_a_permit_that_may_have_been_used_starts_nothing(agent, operator):
    task = ledger.new_task(agent)
    operation = failed(agent, "op-1", task_id="task-1")
    ledger.permit(operator, operation)
    alone = failed(agent, "alone")
    ledger.permit(agent, alone)

    assert precautions.take(precautions.Later()).permits_spent == 2
    for replay in (ledger.start(agent, task_id="task-1"), ledger.start(agent, "alone")):
        assert (replay["execute"], replay["outcome"]) == (False, "unknown")
    assert ledger.read_task(agent, task)["status"] == "waiting"
    found = agent.post(f"operations/{alone['id']}/receipts/", outcome="succeeded", source="check")
    assert found["outcome"] == "succeeded"
    ledger.decide(operator, operation, "failed", allow_retry=True)
    assert ledger.start(agent, task_id="task-1")["execute"]


def test_only_an_operator_retries_a_failure_from_before(agent, operator):
    before = failed(agent, "before")
    precautions.take(precautions.Later())

    assert "restored" in str(ledger.permit(agent, before, 409))
    assert not ledger.start(agent, "before")["execute"]
    assert ledger.permit(operator, before)["retry_allowed"]
    assert ledger.permit(agent, failed(agent, "after"))["retry_allowed"]


def test_access_that_may_have_ended_since_does_not_return(acme, admin):
    revoked = Api(acme, "reader")
    admin.post("invitations/", role="operator", email="vera@example.org")
    SessionStore().create()
    admin.post(f"keys/{revoked.key.id}/revoke/")
    later = precautions.look_past(acme.created_at)
    revoked.key.save()  # as the backup has it
    revoked.get("memories/", 200)
    precautions.take(later)

    revoked.get("memories/", 401)
    assert Link.objects.get().revoked_at
    assert not Session.objects.exists()
    assert admin.get("audit/")["results"][0]["action"] == ACTION
