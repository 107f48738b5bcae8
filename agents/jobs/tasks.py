"""The only Celery tasks. They carry a queue's name at most; the work is described in PostgreSQL."""

import signal

from celery import shared_task

from agents.core import limits
from agents.jobs import broker, runner
from agents.jobs.kinds import Queue


@shared_task(name=broker.WAKE_TASK)
def run_next_job(queue: str) -> None:
    """A job that hangs, even outside Python, ends its process. Another takes its place."""
    allowed = limits.LONG_JOB_TIME if queue == Queue.BULK else 3 * runner.LEASE
    signal.alarm(int(allowed.total_seconds()))
    try:
        runner.run_next(Queue(queue))
    finally:
        signal.alarm(0)


@shared_task(name="memoryadmin.sweep")
def sweep() -> None:
    runner.sweep()


@shared_task(name="memoryadmin.tidy")
def tidy() -> None:
    runner.tidy()
