"""Tells a queue's workers, through Redis, to look for a job. A lost message costs only time.

A message names no job. PostgreSQL decides whose turn it is, and a worker that has done a job sends
another message if more are due, so Redis holds a few messages however long the backlog is.
"""

import atexit
import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache

from celery import Celery
from django.conf import settings
from django.db import transaction
from kombu.exceptions import KombuError
from redis import RedisError

from agents.core import impatient_redis
from agents.jobs.kinds import Queue

logger = logging.getLogger(__name__)

WAKE_TASK = "memoryadmin.run_next_job"
MESSAGES_ENOUGH = 2  # waiting in a queue, which means that all its workers are busy
_PAUSE_SECONDS = 5
_paused_until: dict[str, float] = {}
_WAKER = "waker"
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


def wake_on_commit(queue: Queue, delay: float = 0) -> None:
    """From a thread of its own, so that no answer waits for Redis."""
    if settings.REDIS_URL == "memory://":  # A command runs alone, and messages would only pile up.
        return
    if _is_silenced.get():
        return

    def wake_later() -> None:
        _hurry.wait(delay)
        with _in_turn:
            wake(queue)

    def start() -> None:
        threading.Thread(target=wake_later, name=_WAKER, daemon=True).start()

    transaction.on_commit(start, robust=True)


@atexit.register
def finish_waking() -> None:
    _hurry.set()
    for thread in threading.enumerate():
        if thread.name == _WAKER:
            thread.join()
    _hurry.clear()


def wake(queue: Queue) -> None:
    """Never raises. After a failure it rests, so that jobs don't each wait for a timeout."""
    url = settings.REDIS_URL
    if _is_silenced.get() or time.monotonic() < _paused_until.get(url, 0):
        return
    try:
        if impatient_redis.client().llen(queue.value) < MESSAGES_ENOUGH:
            _sender(url).send_task(WAKE_TASK, [queue.value], queue=queue.value, retry=False)
    except (KombuError, RedisError, OSError):
        _paused_until[url] = time.monotonic() + _PAUSE_SECONDS
        logger.warning("Redis can't be reached. Jobs are safe, and will run when it is back.")


def is_reachable() -> bool:
    try:
        return bool(impatient_redis.client().ping())
    except RedisError:
        return False


@cache
def _sender(url: str) -> Celery:
    """An app of its own: a worker's connection must be patient, and this one must not be."""
    sender = Celery("memoryadmin-sender", broker=url, set_as_current=False, fixups=[])
    sender.conf.broker_transport_options = {**impatient_redis.TIMEOUTS, "max_retries": 0}
    return sender
