"""`worker` keeps its places filled, and says truly whether it does."""

from types import SimpleNamespace

from agents.jobs.kinds import Queue
from memoryadmin.launcher import worker
from memoryadmin.launcher.errors import Stopped


def test_a_worker_whose_processes_keep_dying_has_no_heartbeat(monkeypatch, redis_url, tmp_path):
    heartbeat, started, beats = tmp_path / "heartbeat", [], []
    rounds = iter([False, False, True, True])

    def is_alive():
        beats.append(heartbeat.exists())
        if (answer := next(rounds, None)) is None:
            raise Stopped(15)
        return answer

    def start(queue):
        started.append(queue)
        return SimpleNamespace(name=queue.value, exitcode=1, is_alive=is_alive)

    monkeypatch.setattr(worker, "_load", lambda: None)
    monkeypatch.setattr(worker, "_start", start)
    monkeypatch.setattr(worker, "unwind_on_signals", lambda: None)
    monkeypatch.setattr(worker, "ROUND_SECONDS", 0)

    worker.run([Queue.BULK], heartbeat=heartbeat)

    assert started == [Queue.BULK] * 3
    assert beats == [False, False, False, True, True]
