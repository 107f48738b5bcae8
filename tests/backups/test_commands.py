"""`backup` and `restore` as people run them."""

import stat
import subprocess
import uuid
from contextlib import closing
from urllib.parse import urlsplit

import psycopg
import pytest

from tests import migrated
from tests.backups.copies import assert_same_but_for_the_audit, files_in, rows_in
from tests.launcher import probes
from tests.launcher.probes import assert_plain_refusal
from tests.running import Instance, eventually

ERASED = {"thread_id": "t", "messages": [{"id": "m", "role": "user", "content": "A secret"}]}


def rows_at(url):
    with psycopg.connect(url) as connection:
        return rows_in(connection.cursor())


@pytest.fixture
def unprivileged(new_database):
    """A database whose owner may do nothing else, not even create pgvector."""
    url, name = urlsplit(new_database()), f"owner_{uuid.uuid4().hex}"
    with psycopg.connect(url.geturl(), autocommit=True) as connection:
        connection.execute(f"CREATE ROLE {name} LOGIN PASSWORD 'plain'")
        connection.execute(f"ALTER DATABASE {url.path[1:]} OWNER TO {name}")
    return url._replace(netloc=f"{name}:plain@{url.hostname}:{url.port}").geturl()


@pytest.mark.long
def test_a_running_instance_moves_to_a_new_machine_and_works_there(instance_with, tmp_path):
    file, new = tmp_path / "backup.zip", instance_with()
    with Instance() as old, probes.api(old, key := probes.create_key(old)) as client:
        probes.introduce(client, "vera")
        probes.assert_worker_extracts(client, "vera")
        artifact = client.post("artifacts/?name=log", content=b"a log").json()
        client.post("messages/", json=ERASED).raise_for_status()
        client.post("erasures/", json={"thread_id": "t", "message_id": "m"}).raise_for_status()
        assert "holds the secret key" in old.command("backup", file)
        assert_plain_refusal(old.run("restore", file, "--replace"), "is running", "Stop it")

    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert "Later erasures" in new.command("restore", file)
    assert files_in(new.home / "artifacts")
    assert "files 1" in new.command("backup", file, "--force")
    with probes.api(new.start(), key) as client:
        assert client.get(f"artifacts/{artifact['id']}/content/").content == b"a log"
        assert "Vera" in probes.statements(client, "vera")[0]
        client.post("messages/", json=ERASED)
        assert client.get("messages/", params={"thread_id": "t"}).json()["results"] == []
        probes.introduce(client, "another")
        assert eventually(lambda: probes.statements(client, "another"))


@pytest.mark.long
def test_a_pipe_takes_it_to_an_unprivileged_owner_without_pgvector(
    new_database, unprivileged, instance_with
):
    url, key = new_database(template=migrated.template_database()), {"MEMORYADMIN_SECRET_KEY": "k"}
    old = instance_with(database_url=url, environment=key)
    new = instance_with(database_url=unprivileged, environment=key)
    old.command("demo")
    with psycopg.connect(url) as connection:
        connection.execute("UPDATE recall_passage SET embedding = '[1,2]', space = 7")
        connection.execute("UPDATE execution_operation SET retry_allowed = false")
        connection.execute("UPDATE access_link SET revoked_at = now()")

    with (
        old.spawn("backup", "-", stdout=subprocess.PIPE) as backup,
        new.spawn("restore", "-", stdin=backup.stdout, stdout=subprocess.PIPE) as restore,
    ):
        assert "with the same MEMORYADMIN_SECRET_KEY" in restore.stdout.read()
    assert (backup.returncode, restore.returncode) == (0, 0)

    with psycopg.connect(url) as connection:
        connection.execute("ALTER TABLE recall_passage DROP embedding")
        connection.execute("UPDATE recall_passage SET space = 0")
    assert_same_but_for_the_audit(rows_at(url), rows_at(unprivileged))
    assert files_in(new.home / "artifacts") == files_in(old.home / "artifacts") != {}


@pytest.mark.long
def test_refusals_name_their_cause_and_change_nothing(new_database, instance_with, tmp_path):
    file, url = tmp_path / "backup.zip", new_database(template=migrated.template_database())
    instance = instance_with(database_url=url)
    assert_plain_refusal(instance_with().run("backup", file), "There is no database")
    assert_plain_refusal(instance.run("backup", file), "no secret key", "No backup was written")
    assert_plain_refusal(instance.run("restore", file), "No such file", "Nothing was restored")
    assert not list(tmp_path.iterdir())

    probes.create_key(instance)
    instance.command("backup", file)
    body = file.read_bytes()
    assert_plain_refusal(instance.run("backup", file), "exists", "--force")
    assert "It is whole" in instance_with().command("restore", "--check", file)
    with closing(psycopg.connect(url)):
        assert_plain_refusal(instance.run("restore", file, "--replace"), "is in use")
    assert ([*tmp_path.iterdir()], file.read_bytes()) == ([file], body)
