"""No queue waits for another, and no workspace for another's backlog."""

import random
from collections import Counter
from threading import Event
from uuid import uuid4

import pytest
from django.db import transaction

from agents.access.workspaces import ensure_workspace
from agents.jobs import kinds, runner, turns
from agents.jobs.kinds import Kind, Progress, Queue
from agents.jobs.models import Job
from agents.jobs.queue import enqueue
from memoryadmin.launcher import worker
from tests.cast import at_once
from tests.running import PATIENCE_SECONDS


@pytest.fixture
def kind(monkeypatch):
    """Registers a kind whose jobs call `work` with their workspace's id."""
    monkeypatch.setattr(turns, "_latest", {})

    def register(name, queue, work, **more):
        made = Kind(name, name, lambda id, _target: work(id) or Progress.DONE, queue, **more)
        monkeypatch.setitem(kinds.KINDS, name, made)

    return register


@transaction.atomic
def add(workspace, kind, count=1):
    for _ in range(count):
        enqueue(workspace.id, kind, uuid4())


def test_a_worker_takes_only_jobs_of_its_own_queue(acme, kind):
    done = []
    for queue in Queue:
        kind(queue, queue, lambda _id, queue=queue: done.append(queue))
        add(acme, queue)

    for _ in Queue:
        runner.run_next(Queue.QUICK)

    assert done == [Queue.QUICK]


def test_erasure_shares_its_queue_with_nothing_that_reads_text_or_calls_out():
    quick = {kind.run.__module__ for kind in kinds.kinds_in(Queue.QUICK)}

    assert quick == {
        "agents.erasure.erase",
        "agents.erasure.purge",
        "agents.transfer.exporting.discarding",
    }


@pytest.mark.parametrize("seed", range(3))
def test_nobody_gets_a_second_turn_while_another_waits_for_a_first(db, kind, seed):
    chance, done = random.Random(seed), []
    workspaces = [ensure_workspace(f"w{n}") for n in range(3)]
    left = Counter()
    for name in ("first", "second"):
        kind(name, Queue.MODELS, lambda id, name=name: done.append((name, id)))
        for workspace in chance.sample(workspaces, 3):
            left[name, workspace.id] = chance.choice([0, 1, 2, 6])
            add(workspace, name, left[name, workspace.id])

    while waiting := set(+left):
        done.clear()
        for _ in waiting:
            runner.run_next(Queue.MODELS)
        assert Counter(done) == Counter(waiting)
        left.subtract(done)

    assert not Job.objects.exclude(status="succeeded")


def test_a_workspace_runs_one_unbroken_job_at_a_time(transactional_db, acme, kind):
    """So its large imports leave a worker's other place to everyone else."""
    other, begun, finish = ensure_workspace("other"), [], Event()

    def work(id):
        begun.append(id)
        if id == acme.id:
            assert finish.wait(PATIENCE_SECONDS)

    def serve():
        runner.run_next(Queue.BULK)
        returned.append(1)
        if len(returned) == 3:  # All but the one that is held.
            finish.set()

    returned = []
    kind("read", Queue.BULK, work, is_unbroken=True)
    add(acme, "read", 3)
    add(other, "read")

    at_once(*[serve] * 4)

    assert sorted(begun) == sorted([acme.id, other.id])
    runner.run_next(Queue.BULK)
    assert begun.count(acme.id) == 2


@pytest.mark.parametrize(
    ("named", "concurrency", "expected"),
    [(None, 1, [1, 1, 1, 1]), (None, 32, [2, 2, 32, 2]), (["bulk", "quick"], 3, [3, 0, 0, 3])],
)
def test_a_worker_with_many_places_leaves_no_queue_out_and_multiplies_none(
    named, concurrency, expected
):
    assert [worker.places(named, concurrency).count(queue) for queue in Queue] == expected
