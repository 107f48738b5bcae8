"""A job runs to its end, whatever happens to workers and to Redis."""

import socket
from contextlib import contextmanager
from datetime import timedelta
from uuid import uuid4

import pytest
from celery import Celery
from django.conf import settings
from django.db import transaction
from redis import Redis

from agents.jobs import broker, runner
from agents.jobs.kinds import KINDS, Failure, Kind, Progress, Queue
from agents.jobs.models import Job
from agents.jobs.queue import enqueue
from tests.cast import at_once, run_jobs
from tests.running import eventually


@pytest.fixture
def job_of(acme):
    """Queues a job of a new kind that calls `work`, and gives its id."""

    def add(work, queue=Queue.QUICK):
        KINDS["test"] = Kind("test", "Test", lambda *_ids: work() or Progress.DONE, queue)
        enqueue(acme.id, "test", uuid4())
        return Job.objects.get().id

    yield add
    KINDS.pop("test", None)


@pytest.fixture
def woken(redis_url):
    """Gives the queue of each message that was sent to Redis since the last call."""
    with Redis.from_url(redis_url) as redis:

        def take():
            broker.finish_waking()
            return [queue for queue in Queue for _ in redis.rpop(queue, 999) or []]

        yield take


def fail():
    raise ValueError("Ann lives in Kazan")


def test_a_failing_job_backs_off_and_then_shows_as_failed(clock, operator, job_of):
    path = f"jobs/{job_of(fail)}/"

    for attempt, pause in enumerate(runner.BACKOFF, start=1):
        run_jobs()
        clock.advance(seconds=pause.total_seconds() / 2)
        runner.run(Job.objects.get().id)
        job = operator.get(path)
        assert (job["status"], job["attempts"]) == ("queued", attempt)
        clock.advance(seconds=pause.total_seconds())
    run_jobs()

    assert operator.get(path)["status"] == "failed"
    assert operator.get("status/")["jobs"] == {"pending": 0, "failed": 1}


def test_a_failure_is_named_by_its_type_and_never_by_its_text(operator, job_of):
    path = f"jobs/{job_of(fail)}/"

    run_jobs()

    assert operator.get(path)["error"] == "ValueError"


def test_an_operator_can_retry_a_failed_job_and_no_other(clock, agent, operator, job_of):
    attempts = iter([fail] * 5 + [lambda: None])
    path = f"jobs/{job_of(lambda: next(attempts)())}/"
    operator.post(f"{path}retry/", 409)
    for _ in range(5):
        run_jobs()
        clock.advance(hours=1)

    agent.post(f"{path}retry/", 403)
    operator.post(f"{path}retry/")
    run_jobs()

    assert [operator.get(path)[name] for name in ("status", "error")] == ["succeeded", None]


def test_a_failed_job_of_another_release_can_be_retried(acme, operator):
    job = Job.objects.create(workspace=acme, kind="newer", target_id=uuid4(), status="failed")

    assert operator.post(f"jobs/{job.id}/retry/")["status"] == "queued"
    runner.run_next(Queue.QUICK)

    assert operator.get(f"jobs/{job.id}/")["attempts"] == 0  # It waits for that release's worker.


def test_a_failing_job_does_not_hold_up_the_others(agent, job_of):
    job_of(fail)
    agent.say("I live in Kazan", consolidate=True)

    run_jobs()

    assert agent.profile() == {"home": "Kazan"}


def test_the_job_of_a_lost_worker_runs_again_when_its_lease_ends(clock, job_of):
    deaths = [SystemExit()]

    def work():
        if deaths:
            raise deaths.pop()

    job_id = job_of(work)
    with pytest.raises(SystemExit):
        runner.run(job_id)
    runner.sweep()
    assert Job.objects.get().status == "running"

    clock.advance(seconds=runner.LEASE.total_seconds())
    runner.sweep()
    assert Job.objects.get().error == runner.WORKER_LOST
    clock.advance(minutes=1)
    run_jobs()

    assert Job.objects.get().status == "succeeded"


def test_a_worker_that_was_presumed_dead_cannot_undo_its_successors_result(clock, job_of):
    def stall_then_fail():
        clock.advance(minutes=2)
        runner.sweep()
        clock.advance(minutes=1)
        run_jobs()
        fail()

    attempts = iter([stall_then_fail, lambda: None])

    runner.run(job_of(lambda: next(attempts)()))

    assert Job.objects.get().status == "succeeded"


def test_a_job_that_is_delivered_many_times_runs_once(transactional_db, job_of):
    runs = []
    with transaction.atomic():
        job_id = job_of(lambda: runs.append(1))

    at_once(*[lambda: runner.run(job_id)] * 5)
    runner.run(job_id)

    assert runs == [1]


def test_a_long_job_keeps_its_lease_while_it_works(transactional_db, job_of, monkeypatch):
    def outlast_the_lease():
        first = Job.objects.get().due_at
        eventually(lambda: Job.objects.get().due_at > first)

    monkeypatch.setattr(runner, "LEASE", timedelta(seconds=0.2))
    job_id = job_of(outlast_the_lease, Queue.BULK)

    runner.run(job_id)

    assert Job.objects.get().status == "succeeded"


def test_messages_share_a_job_until_it_has_started(agent):
    for id in ("m1", "m2"):
        agent.say("Hello", id=id, consolidate=True)
    assert agent.get("status/")["jobs"]["pending"] == 1

    run_jobs()
    agent.say("Hello", id="m3", consolidate=True)

    assert agent.get("status/")["jobs"]["pending"] == 1


def test_a_worker_is_woken_after_the_commit_and_never_without_one(transactional_db, agent, woken):
    agent.say("Hello", consolidate=True)
    agent.post("erasures/", dry_run=True, thread_id="t1")
    with transaction.atomic():
        agent.say("Hello", thread="undone", consolidate=True)
        transaction.set_rollback(True)

    assert woken() == [Queue.MODELS]


def test_the_sweep_makes_up_for_a_lost_message_and_redis_never_fills_up(job_of, woken):
    runner.sweep()
    assert woken() == []

    job_of(lambda: None, Queue.OUTBOUND)
    for _ in range(10):
        runner.sweep()

    assert woken() == [Queue.OUTBOUND] * broker.MESSAGES_ENOUGH


def test_sweeps_that_pile_up_do_not_keep_a_quick_worker_from_being_woken(job_of, woken, redis_url):
    with Celery(broker=redis_url, set_as_current=False, fixups=[]) as beat:
        beat.conf.task_default_queue = settings.CELERY_TASK_DEFAULT_QUEUE
        for _ in range(broker.MESSAGES_ENOUGH + 1):
            beat.send_task(settings.CELERY_BEAT_SCHEDULE["sweep"]["task"])

    job_of(lambda: None)
    runner.sweep()

    assert woken() == [Queue.QUICK]


def test_a_worker_wakes_the_next_for_as_long_as_jobs_are_due(job_of, woken):
    progress = iter([Progress.MORE, Progress.DONE])
    job_of(lambda: next(progress))

    runner.run_next(Queue.QUICK)
    assert woken() == [Queue.QUICK]
    runner.run_next(Queue.QUICK)

    assert (woken(), Job.objects.get().status) == ([], "succeeded")


def test_the_worker_is_up_while_sweeps_keep_coming(clock, agent):
    assert agent.get("status/")["worker"] == "down"
    runner.sweep()
    assert agent.get("status/")["worker"] == "up"
    clock.advance(minutes=1)
    assert agent.get("status/")["worker"] == "down"


def test_old_finished_jobs_are_deleted_and_failed_ones_stay(clock, agent, job_of):
    failed = job_of(fail)
    agent.say("Hello", consolidate=True)
    for _ in range(5):
        run_jobs()
        clock.advance(days=2)

    runner.delete_finished()

    assert [job.id for job in Job.objects.all()] == [failed]


@contextmanager
def broken_redis(how):
    """A port of our own that refuses connections, or takes them and never answers."""
    with socket.socket() as server:
        server.bind(("127.0.0.1", 0))
        if how == "silent":
            server.listen(50)
        yield server


@pytest.mark.parametrize("how", ["dead", "silent"])
def test_writes_succeed_while_redis_is_down_and_their_jobs_run_later(
    transactional_db, clock, agent, settings, woken, caplog, how
):
    working = settings.REDIS_URL
    with broken_redis(how) as server:
        settings.REDIS_URL = f"redis://127.0.0.1:{server.getsockname()[1]}/0"
        for n in range(3):
            agent.say("I live in Kazan", thread=f"t{n}", consolidate=True)
        broker.finish_waking()
        assert not broker.is_reachable()
    # Only the first message waited to find out.
    assert caplog.text.count("Redis can't be reached") == 1

    settings.REDIS_URL = working
    clock.advance(minutes=1)
    runner.sweep()

    assert woken() == [Queue.MODELS]


def test_a_known_failure_names_its_cause_and_can_be_final(operator, job_of):
    def refuse():
        raise Failure("The key was refused.", final=True)

    path = f"jobs/{job_of(refuse)}/"
    run_jobs()

    job = operator.get(path)
    assert (job["status"], job["attempts"], job["error"]) == ("failed", 1, "The key was refused.")


def test_a_job_waits_as_long_as_the_other_server_asked(clock, job_of):
    def be_throttled():
        raise Failure("Too many requests.", retry_after=timedelta(minutes=10))

    job_of(be_throttled)
    for minutes, attempts in ((0, 1), (9, 1), (2, 2)):
        clock.advance(minutes=minutes)
        run_jobs()
        assert Job.objects.get().attempts == attempts
