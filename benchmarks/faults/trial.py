"""Kills each part of a server in turn under load, and then lets it come to rest."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import cycle, islice

from memoryadmin_client import Client

from benchmarks import server
from benchmarks.faults.audit import Tally, audit
from benchmarks.faults.writer import Try, Writer

PARTS = (*server.PARTS, "postgres")
_LONGEST_REST_SECONDS = 900


@dataclass(frozen=True)
class Kill:
    part: str
    at: float


@dataclass(frozen=True)
class Result:
    kills: list[Kill]
    tries: list[Try]
    tallies: dict[str, Tally]
    unknown: int  # operations whose permission to execute was lost on its way
    rest_seconds: float
    pending_jobs: int
    failed_jobs: int

    @property
    def problems(self) -> list[str]:
        statuses = {one.status for one in self.tries} - {200, 201, 503, None}
        return [
            *(f"{name}: {one}" for name, one in self.tallies.items() if one.lost or one.surplus),
            *(f"A request was answered with {status}." for status in statuses),
            *["Jobs did not finish."] * bool(self.pending_jobs or self.failed_jobs),
        ]


def run(*, clients: int, seconds: float, kills: int, **settings: str) -> Result:
    """`settings` are environment variables for the server."""
    with (
        server.running(**settings) as instance,
        Client(instance.url, instance.admin_key, max_retries=30) as admin,
    ):
        key = admin.keys.create(role="agent").secret
        writers = [Writer(instance.url, key, f"client-{number}") for number in range(clients)]
        done, stop, began = [], threading.Event(), time.monotonic()
        with ThreadPoolExecutor(clients) as pool:
            work = [pool.submit(writer.write_until, stop) for writer in writers]
            try:
                for number, part in enumerate(islice(cycle(PARTS), kills), start=1):
                    _sleep_until(began + seconds * number / (kills + 1))
                    instance.kill(part)
                    done.append(Kill(part, time.monotonic()))
                _sleep_until(began + seconds)
            finally:
                stop.set()
        for each in work:
            each.result()

        rest_seconds = _come_to_rest(admin)
        jobs = admin.status().jobs
        return Result(
            kills=done,
            tries=[one for writer in writers for one in writer.tries],
            tallies=audit(admin, writers),
            unknown=len(list(admin.operations.list(outcome="unknown"))),
            rest_seconds=rest_seconds,
            pending_jobs=jobs.pending,
            failed_jobs=jobs.failed,
        )


def _sleep_until(moment: float) -> None:
    time.sleep(max(moment - time.monotonic(), 0))


def _come_to_rest(admin: Client) -> float:
    began = time.monotonic()
    while (passed := time.monotonic() - began) < _LONGEST_REST_SECONDS:
        if not (admin.status().jobs.pending or list(admin.operations.list(outcome="pending"))):
            break
        time.sleep(1)
    return passed
