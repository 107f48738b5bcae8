"""A backup is of one moment, whatever the server does meanwhile."""

import pytest
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder

from agents.execution.artifacts import storage
from memoryadmin.backups import files, tables
from memoryadmin.launcher.errors import LaunchError
from tests.backups.copies import manifest_of, members_of, taken
from tests.cast import at_once, run_jobs
from tests.execution.files import stored_files
from tests.transfer import exporting, importing

pytestmark = pytest.mark.usefixtures("folder")


def stored(api, content):
    return api.send("POST", "artifacts/?name=log", content).json()["id"]


def meanwhile(monkeypatch, module, name, act):
    """Another connection does `act`, just before the backup first calls that function."""
    original = getattr(module, name)

    def interrupted(*arguments):
        monkeypatch.setattr(module, name, original)
        at_once(act)
        return original(*arguments)

    monkeypatch.setattr(module, name, interrupted)


def test_it_holds_every_table_and_every_kind_of_file(operator, acme, folder):
    stored(operator, b"a log")
    exporting.made(operator)
    importing.previewed(acme.id, importing.facts("Likes tea"))
    manifest = manifest_of(taken())

    assert {table["name"] for table in manifest["tables"]} == {
        *connection.introspection.table_names()
    }
    assert len(manifest["files"]) == 3
    assert manifest["files"].keys() == {path.name for path in stored_files(folder)}


def test_what_is_written_meanwhile_is_in_no_table(transactional_db, agent, monkeypatch):
    agent.say("Before")
    meanwhile(monkeypatch, tables, "dump", lambda: agent.say("Meanwhile", thread="t2"))
    members = members_of(taken())

    assert b"Before" in members["tables/threads_message.tsv"]
    assert not any(b"Meanwhile" in member for member in members.values())
    assert members["tables/threads_thread.tsv"].count(b"\n") == 1


def test_a_file_that_is_erased_meanwhile_leaves_no_row(transactional_db, operator, monkeypatch):
    kept, doomed, late = [stored(operator, b"kept")], stored(operator, b"doomed"), b"late"

    def erase_and_store():
        operator.post("erasures/", artifact_id=doomed)
        run_jobs()
        kept.append(stored(operator, late))

    meanwhile(monkeypatch, files, "copy", erase_and_store)
    body = taken()

    rows = members_of(body)["tables/execution_artifact.tsv"].decode()
    assert sorted(manifest_of(body)["files"]) == kept
    assert [id in rows for id in (*kept, doomed)] == [True, True, False]
    assert members_of(body)[f"files/{kept[1]}"] == late


@pytest.mark.parametrize("content", [None, b"shorter", b"same size!"])
def test_a_lost_or_changed_file_is_left_out_only_on_request(content, agent, folder):
    id = stored(agent, b"0123456789")
    (path,) = stored_files(folder)
    path.write_bytes(content) if content else path.unlink()

    with pytest.raises(LaunchError, match=f"lacks 1 of the 1 files.*{id}.*--skip-lost-files"):
        taken()
    manifest = manifest_of(taken(skip_lost=True))
    assert (manifest["files"], manifest["lost_files"]) == ({}, [id])


def test_a_key_that_is_kept_elsewhere_stays_out(acme, settings):
    key = settings.SECRET_KEY.encode()
    assert key in members_of(taken(with_key=True)).values()
    assert not any(key in member for member in members_of(taken(with_key=False)).values())


def test_a_newer_releases_database_is_refused(acme):
    MigrationRecorder(connection).record_applied("memory", "9999_later")
    with pytest.raises(LaunchError, match="migrated by a newer release"):
        taken()


def test_only_the_products_own_files_are_listed(agent, folder):
    assert not list(storage.stored_ids())
    id = stored(agent, b"ours")
    (path,) = stored_files(folder)
    for other in (path.with_name("notes.txt"), path.with_suffix(".bak"), folder / id):
        other.touch()

    assert list(map(str, storage.stored_ids())) == [id]
