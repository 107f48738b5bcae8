"""`worker`: a process for each place in each queue, forked from one loaded copy of the server.

Each is a Celery worker that runs one task at a time. Celery's own pool can't keep places for a
queue, so it would take a pool, and a process to manage it, for each.
"""

import gc
import logging
import multiprocessing
import os
import signal
import sys
import time
import warnings
from collections.abc import Collection, Sequence
from contextlib import suppress
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any

from celery.signals import worker_ready

from agents.inference import background
from agents.jobs.kinds import Queue
from memoryadmin.launcher.errors import STOP_SIGNALS, Stopped, unwind_on_signals
from memoryadmin.launcher.privileges import PR_SET_PDEATHSIG, prctl

logger = logging.getLogger(__name__)

ROUND_SECONDS = 2
USUAL_PLACES = 2


def places(queues: Collection[str] | None, concurrency: int) -> list[Queue]:
    """The queue of each process. Unless queues are named, only `models` gets more than usual."""
    if queues:
        return [queue for queue in Queue if queue in queues] * concurrency
    return [*Queue] * min(concurrency, USUAL_PLACES) + [Queue.MODELS] * (concurrency - USUAL_PLACES)


def run(queues: Sequence[Queue], *, heartbeat: Path | None) -> None:
    _load()
    from agents.jobs import broker

    workers = [_start(queue) for queue in queues]
    unwind_on_signals()
    try:
        with suppress(Stopped):
            while True:
                time.sleep(ROUND_SECONDS)
                ended = [worker for worker in workers if not worker.is_alive()]
                for worker in ended:
                    message = "A worker of the queue %s ended with status %s, and is replaced."
                    logger.warning(message, worker.name, worker.exitcode)
                    workers[workers.index(worker)] = _start(Queue(worker.name))
                if heartbeat and not ended and broker.is_reachable():
                    heartbeat.touch()
    finally:
        for worker in multiprocessing.active_children():
            worker.terminate()  # It finishes its job first.
        for worker in multiprocessing.active_children():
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

    from memoryadmin.celery import app

    app.Worker  # noqa: B018  It imports most of Celery, which the workers then share.
    gc.freeze()


def _start(queue: Queue) -> BaseProcess:
    process = multiprocessing.get_context("fork").Process(target=_serve, args=[queue], name=queue)
    process.start()
    return process


def _serve(queue: Queue) -> None:
    from memoryadmin.celery import app

    def when_ready(**_: Any) -> None:
        # Given on every lost connection, about late acknowledgement, which jobs don't use.
        warnings.filterwarnings("ignore", r"\s*In Celery 5.1 we introduced an optional")
        begin(queue)

    for number in (*STOP_SIGNALS, signal.SIGALRM):
        signal.signal(number, signal.SIG_DFL)
    if sys.platform == "linux":
        prctl(PR_SET_PDEATHSIG, signal.SIGTERM)
    worker_ready.connect(when_ready)
    lists = f"{queue},{app.conf.task_default_queue}" if queue is Queue.QUICK else queue.value
    alone = ["--without-gossip", "--without-mingle", "--without-heartbeat"]
    app.start(["--quiet", "worker", "--pool=solo", "--concurrency=1", f"--queues={lists}", *alone])
