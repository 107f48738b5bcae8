"""`web --workers 2`, `worker` and `beat`, as a service manager would run them."""

import json
import re
import subprocess
from contextlib import ExitStack, suppress
from uuid import uuid4

import httpx
import psutil
import psycopg
import pytest

from tests import migrated
from tests.launcher import probes
from tests.launcher.conftest import instance_with, new_database  # noqa: F401
from tests.monitoring.scraping import TOKEN, bearer, samples
from tests.running import PATIENCE_SECONDS, eventually

EVERY_LANE = {
    "GET /api/v1/memories/<uuid:id>/ 404": ("GET", f"/api/v1/memories/{uuid4()}/", None),
    "POST /api/v1/checkpoints/packed/list/ 200": ("POST", "/api/v1/checkpoints/packed/list/", {}),
    "POST /api/v1/artifacts/ 201": ("POST", "/api/v1/artifacts/?name=log", "text"),
    "POST /mcp 200": ("POST", "/mcp", {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}),
    "GET /static/ 404": ("GET", "/static/anything", None),
    "OTHER unmatched 404": ("BREW", "/anything", None),
}


@pytest.mark.long
def test_every_request_is_counted_and_logged_whichever_process_and_lane_serves_it(
    new_database,  # noqa: F811
    instance_with,  # noqa: F811
    redis_url,
    tmp_path,
):
    database = new_database(template=migrated.template_database())
    settings = {
        "MEMORYADMIN_METRICS_TOKEN": TOKEN,
        "MEMORYADMIN_SECRET_KEY": "only-for-tests",
        "TMPDIR": tmp_path,
    }
    instance = instance_with(database_url=database, redis_url=redis_url, environment=settings)
    abandoned = tmp_path / "memoryadmin-metrics-of-a-killed-server"
    abandoned.mkdir()
    (abandoned / "lock").touch()

    def lines():
        return [json.loads(line) for line in (tmp_path / "log").read_text().split("\n")[:-1]]

    def send(method, path, body=None, **headers):
        """On a new connection, which either process may take."""
        headers = key | {"Accept": "application/json", "Connection": "close"} | headers
        return http.request(method, path, json=body, headers=headers)

    def scrape():
        with suppress(httpx.TransportError):
            return samples(send("GET", "/metrics", **bearer(TOKEN), Host="10.1.2.3"))

    def served_by():
        send("GET", "/api/v1/subjects/")
        return {line["pid"] for line in lines() if line.get("route") == "/api/v1/subjects/"}

    with ExitStack() as stack:
        log = stack.enter_context((tmp_path / "log").open("a"))
        for command in (["web", "--workers", 2, "--port", instance.port], ["worker"], ["beat"]):
            process = instance.spawn(*command, stdout=log, stderr=subprocess.STDOUT)
            stack.callback(process.wait, PATIENCE_SECONDS)
            stack.callback(process.terminate)
        http = stack.enter_context(probes.http(instance.url))
        key = bearer(probes.create_key(instance))
        eventually(lambda: probes.is_ready(instance.url), explain=lines)
        (folder,) = tmp_path.glob("memoryadmin-metrics-*")
        assert (folder != abandoned, folder.stat().st_mode & 0o777) == (True, 0o700)

        answers = {series: send(*request) for series, request in EVERY_LANE.items()}
        kept = str(uuid4())
        assert send("GET", "/healthz", **{"X-Request-ID": kept}).headers["X-Request-ID"] == kept
        replaced = send("GET", "/healthz", **{"X-Request-ID": "ann.smith"})
        assert re.fullmatch("[0-9a-f]{32}", replaced.headers["X-Request-ID"])

        with psycopg.connect(database) as connection:
            connection.execute("ALTER TABLE memory_record ADD CHECK (false)")
        broken = send("POST", "/api/v1/memories/", {"statement": "Hi", "subject_id": "ann"})
        assert broken.headers["X-Request-ID"] in broken.json()["detail"]

        eventually(lambda: len(served_by()) == 2)
        victim = served_by().pop()
        scrape()  # A request is counted and logged just after its answer.
        psutil.Process(victim).kill()
        eventually(scrape)
        eventually(lambda: any(line["logger"] == "_granian" for line in lines()))
        eventually(lambda: len(served_by()) == 3)
        eventually(lambda: scrape()["heartbeat_age_seconds"] < 3_600)

        with psycopg.connect(database, dbname="postgres", autocommit=True) as server:
            name = database.rpartition("/")[2]
            server.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
            ending = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = %s"
            server.execute(ending, [name])
        counted = scrape()
        assert (counted["database_up"], counted["redis_up"]) == (0, 1)
        assert send("GET", "/metrics").status_code == 503

    assert not folder.exists()
    by_id = {line["request_id"]: line for line in lines() if "status" in line}
    for series, answer in answers.items():
        line = by_id[answer.headers["X-Request-ID"]]
        assert f"{line['method']} {line['route']} {line['status']}" == series
        assert ("key_id" in line and "workspace_id" in line) == (
            "/api/" in series or "mcp" in series
        )
        assert counted[f"http_requests_total {series}"] == 1
        assert counted[f"http_request_duration_seconds_count {series.rpartition(' ')[0]}"] == 1
    listings = [line for line in by_id.values() if line["route"] == "/api/v1/subjects/"]
    assert counted["http_requests_total GET /api/v1/subjects/ 200"] == len(listings)
    assert {line["route"] for line in by_id.values()}.isdisjoint(["/readyz", "/metrics"])
    failure, last = (n for n in lines() if n.get("request_id") == broken.headers["X-Request-ID"])
    assert (failure["error"], last["status"]) == ("django.db.utils.IntegrityError", 500)
