"""The only Celery tasks. They carry a queue's name at most; the work is described in PostgreSQL."""

from celery import shared_task

from agents.jobs import broker, runner
from agents.jobs.kinds import Queue


@shared_task(name=broker.WAKE_TASK)
def run_next_job(queue: str) -> None:
    runner.run_next(Queue(queue))


@shared_task(name="memoryadmin.sweep")
def sweep() -> None:
    runner.sweep()


@shared_task(name="memoryadmin.tidy")
def tidy() -> None:
    runner.tidy()
