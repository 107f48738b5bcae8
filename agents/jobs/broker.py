"""Tells workers, through Redis, that a job is due. A message that is lost costs only time."""

import atexit
import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any
from uuid import UUID

from celery import Celery
from django.conf import settings
from django.db import transaction
from kombu.exceptions import KombuError
from redis import Redis, RedisError
from redis.backoff import NoBackoff
from redis.retry import Retry

logger = logging.getLogger(__name__)

RUN_TASK = "memoryadmin.run_job"
_TIMEOUTS: dict[str, Any] = {"socket_timeout": 1, "socket_connect_timeout": 1}
_PAUSE_SECONDS = 5
_paused_until: dict[str, float] = {}
_ANNOUNCER = "announcer"
_hurry = threading.Event()
_in_turn = threading.Lock()  # Only the first then waits for a silent Redis.
_is_silenced = ContextVar("is_silenced", default=False)


@contextmanager
def silenced() -> Iterator[None]:
    """For a caller that runs the jobs which it causes by itself."""
    before = _is_silenced.set(True)
    try:
        yield
    finally:
        _is_silenced.reset(before)


def announce_on_commit(job_id: UUID, delay: float = 0) -> None:
    """From a thread of its own, so that no answer waits for Redis."""
    if settings.REDIS_URL == "memory://":  # A command runs alone, and messages would only pile up.
        return
    if _is_silenced.get():
        return

    def announce_later() -> None:
        _hurry.wait(delay)
        with _in_turn:
            announce(job_id)

    def start() -> None:
        threading.Thread(target=announce_later, name=_ANNOUNCER, daemon=True).start()

    transaction.on_commit(start, robust=True)


@atexit.register
def finish_announcing() -> None:
    _hurry.set()
    for thread in threading.enumerate():
        if thread.name == _ANNOUNCER:
            thread.join()
    _hurry.clear()


def announce(job_id: UUID) -> None:
    """Never raises. After a failure it rests, so that jobs don't each wait for a timeout."""
    url = settings.REDIS_URL
    if _is_silenced.get() or time.monotonic() < _paused_until.get(url, 0):
        return
    try:
        _sender(url).send_task(RUN_TASK, [str(job_id)], retry=False)
    except (KombuError, RedisError, OSError):
        _paused_until[url] = time.monotonic() + _PAUSE_SECONDS
        logger.warning("Redis can't be reached. Jobs are safe, and will run when it is back.")


def is_reachable() -> bool:
    try:
        with Redis.from_url(settings.REDIS_URL, retry=Retry(NoBackoff(), 0), **_TIMEOUTS) as redis:
            return bool(redis.ping())
    except RedisError:
        return False


@cache
def _sender(url: str) -> Celery:
    """An app of its own: a worker's connection must be patient, and this one must not be."""
    sender = Celery("memoryadmin-sender", broker=url, set_as_current=False, fixups=[])
    sender.conf.broker_transport_options = {**_TIMEOUTS, "max_retries": 0}
    return sender
