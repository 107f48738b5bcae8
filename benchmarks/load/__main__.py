"""Requests a second for the main routes, with one web process and two, beside a bare Django view.

    .venv/bin/python -m benchmarks.load [--callers 16] [--seconds 2] [--rounds 3]

It starts a server of its own, whose worker is paused while the routes are measured.
"""

import argparse
import os
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from statistics import median

import httpx
import psycopg
from memoryadmin_client import Client

from benchmarks import server
from benchmarks.load import routes
from benchmarks.load.callers import Call, Rate, measure

BARE = "A bare view with one insert"
PROCESSES = (1, 2)


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure the main routes under load.")
    parser.add_argument("--callers", type=int, default=16)
    parser.add_argument("--seconds", type=float, default=2, help="for each route in each round")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()

    with server.running(MEMORYADMIN_RERANKER="off") as instance, ExitStack() as stack:
        keys = _prepare(instance, options.callers)
        calls = {BARE: lambda _caller: Call("bare/", {"text": routes.sentence()})}
        calls |= routes.main_routes(instance.url, keys[0])
        stack.enter_context(instance.paused("worker"))
        rates: dict[tuple[str, int], list[Rate]] = defaultdict(list)
        ports = {
            (is_bare, count): stack.enter_context(_serving(instance, count, is_bare=is_bare))
            for is_bare in (True, False)
            for count in PROCESSES
        }
        for _ in range(1 + options.rounds):  # The first one warms up.
            for name, make in calls.items():
                for count in PROCESSES:
                    port = ports[name == BARE, count]
                    rates[name, count].append(measure(port, keys, make, options.seconds))

    heads = (f"{count} proc.: a second | Of bare | p95, ms" for count in PROCESSES)
    print(f"| | {' | '.join(heads)} |\n{'|---' * (1 + 3 * len(PROCESSES))}|")
    for name in calls:
        cells = [_cells(rates[name, count][1:], rates[BARE, count][1:]) for count in PROCESSES]
        print(f"| {name} | {' | '.join(cells)} |")
    print(f"\n{options.callers} callers, on {os.cpu_count()} cores with the server.")


def _prepare(instance: server.Server, callers: int) -> list[str]:
    with psycopg.connect(instance.database_url) as database:
        database.execute("CREATE TABLE bare (id bigserial PRIMARY KEY, body text)")
    with Client(instance.url, instance.admin_key) as admin:
        routes.fill(admin, callers)
        while (status := admin.status()).embedder == "loading" or status.jobs.pending:
            time.sleep(1)
        return [admin.keys.create(role="agent").secret for _ in range(callers)]


@contextmanager
def _serving(instance: server.Server, processes: int, *, is_bare: bool) -> Iterator[int]:
    port = server.reserved_port()
    bare = [sys.executable, "-m", "benchmarks.load.bare", str(port), str(processes)]
    ours = [*server.COMMAND, "web", "--port", str(port), "--workers", str(processes)]
    command = bare if is_bare else ours
    with subprocess.Popen(command, env=instance.environment, stderr=subprocess.DEVNULL) as process:
        try:
            while not _answers(port):
                if process.poll() is not None:
                    raise RuntimeError(f"This did not start: {' '.join(command)}")
                time.sleep(0.2)
            yield port
        finally:
            process.terminate()


def _answers(port: int) -> bool:
    with suppress(httpx.TransportError):
        return bool(httpx.get(f"http://{server.HOST}:{port}/readyz", trust_env=False))
    return False


def _cells(rates: list[Rate], bare: list[Rate]) -> str:
    per_second, of_bare = (median(rate.per_second for rate in each) for each in (rates, bare))
    p95 = median(rate.p95_ms for rate in rates)
    return f"{per_second:,.0f} | {per_second / of_bare:.2f} | {p95:.0f}"


if __name__ == "__main__":
    main()
