"""Brings the tour's server into the condition that a screen needs, and back out of it."""

import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

import httpx
import psycopg
from django.db import connection

from agents.access.models import AuditEntry
from agents.jobs.models import Heartbeat
from agents.jobs.queue import worker_is_up
from benchmarks.screens.tour import Condition
from benchmarks.server import HOST, Server, reserved_port

_PATIENCE_SECONDS = 60


@contextmanager
def served(server: Server, condition: Condition | None) -> Iterator[str]:
    """Gives the address to visit."""
    if condition is None:
        yield server.url
    else:
        with _WAYS[condition](server) as url:
            yield url


@contextmanager
def _worker_stopped(server: Server) -> Iterator[str]:
    with server.paused("worker"):
        Heartbeat.objects.all().delete()  # It would take half a minute to grow old.
        yield server.url
    _wait_until(worker_is_up)


@contextmanager
def _audit_log_broken(server: Server) -> Iterator[str]:
    table = AuditEntry._meta.db_table
    with connection.cursor() as cursor:
        cursor.execute(f"ALTER TABLE {table} RENAME TO mislaid")
        try:
            yield server.url
        finally:
            cursor.execute(f"ALTER TABLE mislaid RENAME TO {table}")


@contextmanager
def _database_closed(server: Server) -> Iterator[str]:
    """To all but the tour, which keeps its connection."""
    allow = f"ALTER DATABASE {connection.settings_dict['NAME']} ALLOW_CONNECTIONS"
    with (
        connection.cursor() as cursor,
        psycopg.connect(server.database_url, dbname="template1", autocommit=True) as outside,
    ):
        outside.execute(f"{allow} false")
        try:
            cursor.execute(
                "SELECT pg_terminate_backend(pid) FROM pg_stat_activity"
                " WHERE datname = current_database() AND pid <> pg_backend_pid()"
            )
            yield server.url
        finally:
            outside.execute(f"{allow} true")


@contextmanager
def _with_provider(server: Server) -> Iterator[str]:
    """A second web server, so that the first shows the pages as they are by default."""
    port = reserved_port()
    url = f"http://{HOST}:{port}"
    settings = {
        "MEMORYADMIN_PUBLIC_URL": url,
        "MEMORYADMIN_OIDC_ISSUER": f"http://{HOST}:{reserved_port()}",  # Nothing answers there.
        "MEMORYADMIN_OIDC_CLIENT_ID": "tour",
        "MEMORYADMIN_OIDC_CLIENT_SECRET": "tour",
        "MEMORYADMIN_OIDC_LABEL": "Acme",
    }
    second = replace(server, environment=server.environment | settings)
    with second.spawn("web", "--port", str(port), stderr=subprocess.DEVNULL) as web:
        try:
            _wait_until(lambda: httpx.get(f"{url}/healthz", trust_env=False).is_success)
            yield url
        finally:
            web.terminate()


def _wait_until(is_ready: Callable[[], bool]) -> None:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while time.monotonic() < deadline:
        with suppress(httpx.TransportError):
            if is_ready():
                return
        time.sleep(0.2)
    raise TimeoutError("The server did not come up.")


_WAYS = {
    Condition.WORKER_STOPPED: _worker_stopped,
    Condition.AUDIT_LOG_BROKEN: _audit_log_broken,
    Condition.DATABASE_CLOSED: _database_closed,
    Condition.WITH_PROVIDER: _with_provider,
}
