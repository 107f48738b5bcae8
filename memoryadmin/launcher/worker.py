"""`worker`: a Celery worker for each queue, all forked from one loaded copy of the server."""

import gc
import multiprocessing
import os
import signal
import sys
import time
import warnings
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import django
from celery.signals import worker_ready

from agents.inference import background
from agents.jobs.kinds import Queue
from memoryadmin.launcher.errors import LaunchError, Stopped, unwind_on_signals
from memoryadmin.launcher.privileges import PR_SET_PDEATHSIG, prctl

HEARTBEAT_SECONDS = 5


def run(queues: Sequence[Queue], *, concurrency: int, heartbeat: Path | None) -> None:
    """They live and end together, so that whatever restarts this command restarts any of them."""
    _load()
    workers = [
        multiprocessing.get_context("fork").Process(
            target=_serve, args=(queue, concurrency, None if place else heartbeat), name=queue.value
        )
        for place, queue in enumerate(queues)
    ]
    for worker in workers:
        worker.start()
    unwind_on_signals()
    try:
        with suppress(Stopped):
            while all(worker.is_alive() for worker in workers):
                time.sleep(0.5)
            ended = next(worker for worker in workers if not worker.is_alive())
            raise LaunchError(f"The worker of `{ended.name}` ended with status {ended.exitcode}.")
    finally:
        for worker in workers:
            worker.terminate()
        for worker in workers:
            worker.join()


def begin(queue: Queue) -> None:
    """What a worker does once it is connected."""
    from agents.jobs import tasks

    if queue is Queue.QUICK:
        tasks.sweep.delay()
    elif queue is Queue.MODELS:
        background.begin_configured()


def _load() -> None:
    # Celery's warning is about pickled messages, which it is not set to accept.
    warnings.filterwarnings("ignore", "You're running the worker with superuser privileges")
    # Celery prints notices there as it stops, which would break a log of JSON lines.
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    os.environ["CELERY_SKIP_CHECKS"] = "1"

    from memoryadmin.celery import app

    django.setup()
    app.Worker  # noqa: B018  It imports most of Celery, which the workers then share.
    gc.freeze()
    # All that goes there is each worker's "Warm shutdown", which is no line of the log.
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _serve(queue: Queue, concurrency: int, heartbeat: Path | None) -> None:
    from memoryadmin.celery import app

    def when_ready(sender: Any, **_: Any) -> None:
        if heartbeat:
            heartbeat.touch()
            sender.timer.call_repeatedly(HEARTBEAT_SECONDS, heartbeat.touch)
        # Given on every lost connection, about late acknowledgement, which jobs don't use.
        warnings.filterwarnings("ignore", r"\s*In Celery 5.1 we introduced an optional")
        begin(queue)

    if sys.platform == "linux":
        prctl(PR_SET_PDEATHSIG, signal.SIGTERM)
    worker_ready.connect(when_ready)
    alone = ["--without-gossip", "--without-mingle", "--without-heartbeat"]
    options = [f"--queues={queue}", f"--hostname={queue}@%h", f"--concurrency={concurrency}"]
    app.start(["--quiet", "worker", *options, *alone])
