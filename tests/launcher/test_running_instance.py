"""One instance with embedded services, as it runs and as its parts fail."""

import json
import os
import re
import signal
import socket
import stat
import subprocess
from contextlib import ExitStack
from urllib.parse import urlsplit

import psutil
import psycopg
import pytest
import redis

from benchmarks.server import reserved_port
from memoryadmin.launcher.home import Home
from tests.evaluation.sending import SUITE
from tests.launcher import probes
from tests.running import Instance, eventually

pytestmark = pytest.mark.long


@pytest.fixture(scope="module")
def instance():
    with Instance("--demo", fresh=True) as instance:
        yield instance


@pytest.fixture(scope="module")
def client(instance):
    with probes.api(instance, probes.create_key(instance)) as client:
        yield client


def test_stdout_is_a_link_to_a_working_page(instance):
    assert instance.signin_url.startswith(f"{instance.url}/")
    assert instance.signin_url.split() == [instance.signin_url]
    probes.assert_serves_page(instance.signin_url)


def test_a_healthy_start_logs_no_warning(instance):
    assert not {"warning", "error", "traceback"} & set(re.findall(r"\w+", instance.log.lower()))


def test_commands_join_the_running_instance(instance):
    assert instance.command("signin").startswith(f"{instance.url}/")


def test_a_worker_runs_the_long_jobs_of_an_import(client):
    query = {"subject_id": "vera", "start": True}
    response = client.post("imports/", params=query, content='[{"statement": "Likes tea"}]')
    assert response.status_code == 201, response.text

    assert eventually(lambda: probes.statements(client, "vera")) == ["Likes tea"]


def test_a_worker_runs_an_evaluation_that_a_signal_stopped_in_a_command(instance, client, tmp_path):
    def scratches():
        """Not those of the demo, which has an evaluation of its own."""
        acme = "SELECT id FROM access_workspace WHERE name = 'acme'"
        query = f"SELECT count(*) FROM access_workspace WHERE host_id = ({acme})"
        return database.execute(query).fetchone()[0]

    (instance.home.parent / "suite.yaml").write_bytes(SUITE)  # where commands are run
    report = tmp_path / "report.json"
    line = ["evaluate", "suite.yaml", "--workspace", "acme", "--repeats", 4, "--json", report]
    url = Home(instance.home).running_instance()["DATABASE_URL"]
    with (
        psycopg.connect(url, autocommit=True) as database,
        instance.spawn(*line, stdout=subprocess.DEVNULL) as command,
    ):
        with database.transaction():
            database.execute("LOCK evaluation_trial")  # So the run can't end before the signal.
            eventually(scratches)
            command.terminate()
        assert command.wait() == 128 + signal.SIGTERM
        assert scratches() == 0
    stopped = json.loads(report.read_text())
    assert stopped["status"] == "cancelled"
    assert stopped["page_url"].startswith(instance.url)

    assert client.post(f"evaluations/{stopped['id']}/remove/").status_code == 200
    started = client.post("evaluations/upload/", params={"arms": "memory"}, content=SUITE)
    path = f"evaluations/{started.json()['id']}/"
    eventually(lambda: client.get(path).json()["finished_at"])

    misses = client.get(f"{path}report/").json()["arms"]["memory"]["misses"]
    assert misses == {"not_stored": 1, "not_found": 0, "misapplied": None}


def test_uploads_that_stall_hold_up_no_other_request(instance, client):
    head = (
        "POST /api/v1/artifacts/?name=stalled HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: 9\r\n"
        f"Authorization: {client.headers['Authorization']}\r\n\r\n"
    )
    with ExitStack() as stack:
        for _ in range(25):  # more than the web process has threads
            upload = stack.enter_context(socket.create_connection(("127.0.0.1", instance.port)))
            upload.sendall(head.encode())

        assert client.get("operations/", timeout=30).status_code == 200


def test_mcp_is_served_with_and_without_a_slash(instance, client):
    from tests.mcp.host import connected

    key = client.headers["Authorization"].removeprefix("Bearer ")
    for path, mode in [("/mcp", "auto"), ("/mcp/", "legacy")]:
        with connected(instance.url + path, key, mode) as host:
            made = host.call("remember", statement=f"Came by {mode}", subject_id="visitor")
        assert client.get(f"memories/{made['id']}/").json()["statement"] == f"Came by {mode}"


def test_services_listen_on_loopback_and_demand_their_passwords(instance):
    urls = instance.services()
    with psycopg.connect(urls["DATABASE_URL"]) as connection:
        connection.execute("CREATE EXTENSION IF NOT EXISTS vector")
        assert connection.execute("SHOW fsync").fetchone() == ("on",)
    with pytest.raises(psycopg.OperationalError, match="password"):
        psycopg.connect(urls["DATABASE_URL"], password="wrong")
    with redis.Redis.from_url(urls["REDIS_URL"]) as store:
        assert store.ping()
    no_password = f"redis://127.0.0.1:{urlsplit(urls['REDIS_URL']).port}"
    with redis.Redis.from_url(no_password) as store, pytest.raises(redis.AuthenticationError):
        store.ping()
    for word in ("postgres", "redis-server"):
        sockets = probes.supervised(instance, word).net_connections("tcp")
        assert {socket.laddr.ip for socket in sockets} == {"127.0.0.1"}


def test_secrets_are_in_no_open_file_no_log_and_no_command_line(instance):
    secrets = [path.read_text() for path in (instance.home / "secrets").iterdir()]
    assert len(secrets) == 3
    assert {stat.S_IMODE(path.stat().st_mode) for path in instance.home.iterdir()} == {0o700}
    visible = instance.log + str([p.as_dict(["cmdline"]) for p in probes.descendants(instance)])
    assert not [secret for secret in secrets if secret in visible]


def test_postgres_logs_neither_values_nor_statements(instance):
    url = instance.services()["DATABASE_URL"]
    with psycopg.connect(url) as connection, pytest.raises(psycopg.DataError, match="canary"):
        connection.execute("SELECT 'canary'::uuid")
    log = (instance.home / "logs/postgres.log").read_text()
    assert "ready to accept connections" in log
    assert "canary" not in log


def test_a_second_start_on_the_same_data_points_to_the_first(instance):
    result = instance.run("up", "--port", reserved_port())
    probes.assert_plain_refusal(result, f"already running at {instance.url}")
    assert probes.is_ready(instance.url)


def test_another_instance_cannot_share_the_port(instance, instance_with):
    result = instance_with().run("up", "--port", instance.port)
    probes.assert_plain_refusal(result, f"Port {instance.port} is already in use")


@pytest.mark.skipif(os.geteuid() != 0, reason="only root changes user")
def test_under_root_postgres_is_nobody_and_a_closed_folder_stays_closed(instance):
    assert probes.supervised(instance, "postgres").username() == "nobody"
    assert (instance.home / "postgres/PG_VERSION").read_text() == "18\n"
    assert stat.S_IMODE(instance.home.parent.stat().st_mode) == 0o700


def test_a_write_succeeds_while_redis_is_down_and_its_job_runs_later(instance, client):
    supervisor = psutil.Process(instance.process.pid)
    server = probes.supervised(instance, "redis-server")
    supervisor.suspend()  # Or Redis would be back before the write.
    try:
        server.kill()
        eventually(lambda: not probes.alive([server]))
        probes.introduce(client, "while-down")
        assert client.get("status/").json()["jobs"]["pending"] == 1
    finally:
        supervisor.resume()
    probes.assert_worker_extracts(client, "while-down")


def test_children_that_die_come_back_on_the_same_ports(instance, client):
    urls = instance.services()
    victims = [probes.supervised(instance, word) for word in ("postgres", "web", "worker", "beat")]
    families = [*victims, *(child for victim in victims for child in victim.children())]
    for victim in victims:
        victim.kill()

    eventually(lambda: not probes.alive(families))
    eventually(lambda: probes.is_ready(instance.url))
    probes.introduce(client, "after-crash")
    probes.assert_worker_extracts(client, "after-crash")
    assert probes.supervised(instance, "beat")
    assert instance.services() == urls
    assert "PostgreSQL ended with status 137 and restarts" in instance.log
