"""PostgreSQL and Redis of the user's own, under `up` and as docker-compose.yml uses them."""

import subprocess
import sys
from contextlib import ExitStack

import psycopg
import pytest
import yaml

from benchmarks.server import reserved_port
from memoryadmin.launcher import database
from memoryadmin.launcher.checks import NO_MODELS
from memoryadmin.launcher.errors import LaunchError
from memoryadmin.launcher.paths import SOURCE_ROOT
from tests import migrated
from tests.launcher import probes
from tests.running import PATIENCE_SECONDS, eventually


@pytest.mark.long
def test_up_downloads_nothing_and_outlasts_a_silent_redis(new_database, instance_with, tmp_path):
    urls = {
        "DATABASE_URL": new_database(template=migrated.template_database()),
        "REDIS_URL": f"redis://127.0.0.1:{reserved_port()}/0",
    }
    settings = {"MEMORYADMIN_CACHE": tmp_path, "MEMORYADMIN_PUBLIC_URL": "https://memory.test"}
    instance = instance_with(environment=urls | settings).start()

    assert instance.services() == urls
    assert instance.signin_url.startswith("https://memory.test/")
    assert "Redis in REDIS_URL can't be reached" in instance.log
    assert probes.is_ready(instance.url)
    assert instance.stop() == 0
    assert not list(tmp_path.iterdir())


@pytest.mark.long
def test_the_commands_of_the_compose_file_make_a_working_instance(
    new_database, redis_url, instance_with, tmp_path
):
    services = yaml.safe_load((SOURCE_ROOT / "docker-compose.yml").read_text())["services"]
    # Compose passes an empty value for whatever the user leaves out.
    unset = {name: "" for name, value in services["web"]["environment"].items() if ":-}" in value}
    instance = instance_with(
        database_url=new_database(), redis_url=redis_url, environment=unset | NO_MODELS
    )

    def localised(name, words):
        for theirs, ours in {"/tmp/heartbeat": tmp_path / name, "8000": instance.port}.items():
            words = [word.replace(theirs, str(ours)) for word in words]
        return words

    def is_healthy(name):
        kind, *words = localised(name, services[name]["healthcheck"]["test"])
        command = ["sh", "-c", *words] if kind == "CMD-SHELL" else [sys.executable, *words[1:]]
        return subprocess.run(command, capture_output=True).returncode == 0

    probes.assert_plain_refusal(instance.run("web"), "no secret key", "prepare")
    assert instance.command(*services["prepare"]["command"]) == ""
    names = ("web", "worker", "beat")
    assert not any(map(is_healthy, names))
    with ExitStack() as stack:
        processes = []
        for name in names:
            port = ["--port", instance.port] if name == "web" else []
            processes.append(instance.spawn(*localised(name, services[name]["command"]), *port))
            stack.callback(processes[-1].wait, PATIENCE_SECONDS)
            stack.callback(processes[-1].terminate)
        with probes.api(instance, probes.create_key(instance)) as client:
            eventually(lambda: all(map(is_healthy, names)))
            probes.introduce(client, "vera")
            probes.assert_worker_extracts(client, "vera")
    assert [process.returncode for process in processes] == [0, 0, 0]


def test_a_command_does_not_upgrade_a_database_that_others_may_use(new_database, instance_with):
    url = new_database()
    with psycopg.connect(url) as connection:
        connection.execute(
            "CREATE TABLE django_migrations (id bigint, app text, name text, applied timestamptz)"
        )
    result = instance_with(database_url=url).run("signin")
    probes.assert_plain_refusal(result, "behind this version", "migrate")


def test_an_unreachable_database_is_named_without_its_password(instance_with, redis_url):
    url = f"postgresql://ann:hunter2@127.0.0.1:{reserved_port()}/memory"
    instance = instance_with(database_url=url, redis_url=redis_url)
    result = instance.run("up", "--port", instance.port)
    probes.assert_plain_refusal(result, "DATABASE_URL can't be reached")
    assert "hunter2" not in result.stderr


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ("ENCODING 'UTF8' LOCALE_PROVIDER libc LOCALE 'C'", "does not fold case"),
        ("ENCODING 'LATIN1' LOCALE_PROVIDER libc LOCALE 'C'", "encoding LATIN1"),
    ],
)
def test_a_database_unfit_for_russian_is_refused(
    options, complaint, new_database, redis_url, instance_with
):
    instance = instance_with(database_url=new_database(options), redis_url=redis_url)
    probes.assert_plain_refusal(instance.run("prepare"), complaint, "CREATE DATABASE")


@pytest.mark.django_db
def test_a_server_that_is_too_old_is_refused(monkeypatch):
    monkeypatch.setattr(database, "OLDEST_POSTGRES", 99)
    with pytest.raises(LaunchError, match=r"is PostgreSQL \d+. memoryadmin needs 99 or later"):
        database.check()
