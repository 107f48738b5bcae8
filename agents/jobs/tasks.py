"""The only Celery tasks. They carry a job's id at most; the work is described in PostgreSQL."""

from typing import Any
from uuid import UUID

from celery import shared_task
from celery.signals import worker_ready

from agents.core import limits
from agents.jobs import broker, runner


@shared_task(name=broker.RUN_TASK, time_limit=int(3 * runner.LEASE.total_seconds()))
def run_job(job_id: str) -> None:
    if runner.is_long(UUID(job_id)):
        run_long_job.delay(job_id)
    else:
        runner.run(UUID(job_id))


@shared_task(name="memoryadmin.run_long_job", time_limit=int(limits.LONG_JOB_TIME.total_seconds()))
def run_long_job(job_id: str) -> None:
    runner.run(UUID(job_id))


@shared_task(name="memoryadmin.sweep")
def sweep() -> None:
    runner.sweep()


@shared_task(name="memoryadmin.tidy")
def tidy() -> None:
    runner.tidy()


@worker_ready.connect
def sweep_on_start(**_: Any) -> None:
    sweep.delay()
