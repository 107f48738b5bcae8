"""A real worker, killed when it has written a run's records and not yet committed."""

import psutil
import psycopg
import pytest
from memoryadmin_client import Client

from tests.running import Instance, eventually

SAID = ["I have a cat", "I live in Kazan", "I love fish", "I hate fish"]


@pytest.mark.long
def test_a_killed_worker_loses_and_repeats_nothing():
    with Instance() as instance:
        key = instance.command("createkey", "--workspace", "w", "--role", "operator")
        url = instance.services()["DATABASE_URL"]
        with Client(instance.url, key) as client, psycopg.connect(url) as database:
            database.execute("LOCK consolidation_decision IN SHARE MODE")
            messages = [{"role": "user", "content": text} for text in SAID]
            client.messages.add("t1", messages, subject_id="ann")

            def blocked_port():
                database.execute("SELECT pg_stat_clear_snapshot()")
                return database.execute(
                    "SELECT client_port FROM pg_stat_activity"
                    " WHERE pg_backend_pid() = ANY(pg_blocking_pids(pid))"
                ).fetchone()

            (port,) = eventually(blocked_port)
            (worker,) = (
                process
                for process in psutil.Process(instance.process.pid).children(recursive=True)
                if port in ports_of(process)
            )
            worker.kill()
            database.commit()
            assert list(client.memories.list(status="all")) == []

            # A minute passes.
            database.execute("UPDATE consolidation_run SET lease_until = now()")
            database.execute("UPDATE jobs_job SET due_at = now() WHERE status = 'running'")
            database.commit()
            eventually(lambda: client.status().jobs.pending == 0)

            memories = list(client.memories.list(status="all"))
            assert sorted(memory.statement for memory in memories) == sorted(SAID)
            assert [len(memory.evidence) for memory in memories] == [1] * len(SAID)
            assert [run.status for run in client.consolidations.list()] == ["succeeded", "failed"]


def ports_of(process):
    try:
        return [connection.laddr.port for connection in process.net_connections("tcp")]
    except psutil.Error:
        return []
