"""Callers of the API as tests use them, and the passing of time."""

import json
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from threading import Barrier

from django.db import connection
from django.test import Client
from django.utils import timezone

from agents.access.actor import Actor
from agents.access.keys import create_key, use_key
from agents.jobs import runner
from agents.jobs.models import Job, Status


class Api:
    """A key and its HTTP client. `get`, `post` and `patch` check the status and give the JSON."""

    def __init__(self, workspace, role, *, subject=None, **options):
        new = create_key(Actor.command_line(workspace.id), role=role, subject=subject, **options)
        self.key, self.secret, self.actor = new.key, new.secret, use_key(new.key)

    def send(self, method, path, body=None, *, query=None, headers=None):
        """The response itself. A `body` of text or bytes is sent as it is."""
        data = body if isinstance(body, str | bytes) else "" if body is None else json.dumps(body)
        return Client().generic(
            method,
            path if path.startswith("http") else f"/api/v1/{path}",
            data,
            content_type="application/json",
            headers={"Authorization": f"Bearer {self.secret}", **(headers or {})},
            query_params=query,
        )

    def get(self, path, expect=None, **query):
        return _checked(self.send("GET", path, query=query), expect)

    def post(self, path, expect=None, **body):
        return _checked(self.send("POST", path, body), expect)

    def patch(self, path, expect=None, **body):
        return _checked(self.send("PATCH", path, body), expect)

    def say(self, text, *, id="m1", thread="t1", subject="ann", role="user", at=None, **body):
        """Store one message, with no extraction unless asked for. Gives its `evidence_ref`."""
        message = {"id": id, "role": role, "content": text, "created_at": at}
        body = {"consolidate": False, **body}
        self.post("messages/", thread_id=thread, subject_id=subject, messages=[message], **body)
        return f"{thread}/{id}"

    def remember(self, statement, expect=None, **fields):
        return self.post("memories/", expect, statement=statement, **{"subject_id": "ann"} | fields)

    def home(self, city, expect=None, **fields):
        return self.remember(f"Lives in {city}", expect, key="home", value=city, **fields)

    def read(self, memory):
        return self.get(f"memories/{memory['id']}/")

    def act(self, act, memory, expect=None, **body):
        """Do an act, or `correct`, on the record's current version."""
        path, body = f"memories/{memory['id']}/", {"version": self.read(memory)["version"], **body}
        if act == "correct":
            return self.patch(path, expect, **body)
        return self.post(f"{path}{act}/", expect, **body)

    def statements(self, **query):
        found = self.get("memories/", **{"subject_id": "ann"} | query)["results"]
        return sorted(memory["statement"] for memory in found)

    def profile(self, **query):
        values = self.get("profile/", **{"subject_id": "ann"} | query)["values"]
        return {key: entry["value"] for key, entry in values.items()}

    def search(self, query, **body):
        return self.post("search/", query=query, **{"subject_id": "ann"} | body)["results"]

    def disputes(self):
        return self.get("disputes/")["results"]


def _checked(response, expect):
    wanted = [expect] if expect else [200, 201, 202]
    assert response.status_code in wanted, (response.status_code, response.content.decode())
    return response.json()


class Clock:
    START = datetime(2026, 6, 1, 12, tzinfo=UTC)

    def __init__(self, traveller):
        self.traveller = traveller

    def advance(self, **delta):
        self.traveller.shift(timedelta(**delta))

    def now(self):
        return timezone.now().isoformat()


def run_jobs():
    """Do what a worker would, in this process, until no job is due."""
    while job := Job.objects.filter(status=Status.QUEUED, due_at__lte=timezone.now()).first():
        runner.run(job.id)


def at_once(*calls):
    """Start the calls together, each on its own connection. Needs `transactional_db`."""
    barrier = Barrier(len(calls))

    def run(call):
        try:
            barrier.wait()
            return call()
        finally:
            connection.close()

    with ThreadPoolExecutor(len(calls)) as pool:
        return list(pool.map(run, calls))


def waiting_for_me():
    """How many other connections wait for a lock that this one holds."""
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT count(*) FROM pg_locks "
            "WHERE NOT granted AND pg_backend_pid() = ANY(pg_blocking_pids(pid))"
        )
        return cursor.fetchone()[0]
