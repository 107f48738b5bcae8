"""Runs the same tickets and the same seeded faults with the guard and without it, side by side."""

import multiprocessing.connection
import random
import signal
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass, field
from itertools import cycle

from memoryadmin_client import Client
from memoryadmin_client.langgraph import MemoryAdminSaver

from benchmarks import server
from benchmarks.crashes import agent, inbox
from benchmarks.crashes.agent import Fault, Life, Settler
from benchmarks.crashes.desk import HOST, Desk
from memoryadmin.launcher.checks import NO_MODELS

GUARDED, PLAIN = "guarded", "plain"
KILL_CHANCE = 0.5  # for each life of an agent
MOST_LIVES = 30

# Agents are forked from a process that has imported LangGraph, which takes seconds.
_processes = multiprocessing.get_context("forkserver")
_starting = threading.Lock()


@dataclass
class Arm:
    kills: Counter[str] = field(default_factory=Counter)
    errors: int = 0  # lives that ended with an error, such as the server being down
    tickets: int = 0
    duplicates: int = 0
    lost: int = 0  # no ticket, or the agent's last checkpoint does not hold the ticket's number


@dataclass
class Result:
    arms: dict[str, Arm] = field(default_factory=lambda: {GUARDED: Arm(), PLAIN: Arm()})
    restarts: Counter[str] = field(default_factory=Counter)
    ledger: Counter[tuple[str, str | None]] = field(default_factory=Counter)  # outcome, settled by
    retries: int = 0


def run(*, operations: int, restarts: int, agents: int, seed: int, **settings: str) -> Result:
    """`settings` are environment variables for the server."""
    _processes.set_forkserver_preload([agent.__name__])
    result, finished = Result(), threading.Event()
    with (
        Desk() as desk,
        server.running(
            MEMORYADMIN_OUTBOUND_HOSTS=f"{HOST}:{desk.server_port}", **NO_MODELS, **settings
        ) as instance,
        Client(instance.url, instance.admin_key, max_retries=12) as admin,
    ):
        key = admin.keys.create(role="agent").secret
        admin.checks.create(
            Settler.HTTP_CHECK,
            url=f"http://{HOST}:{desk.server_port}/{{operation_id}}",
            in_flight_seconds=agent.IN_FLIGHT_SECONDS,
        )

        def see_through(arm: str, number: int) -> tuple[str, list[Fault | None]]:
            """Starts the agent until it ends well. Gives how its other lives ended."""
            settler = list(Settler)[number % len(Settler)] if arm == GUARDED else None
            dice, deaths = random.Random(f"{seed} {number}"), []
            for _ in range(MOST_LIVES):
                fault = dice.choice(list(Fault)) if dice.random() < KILL_CHANCE else None
                status = _run(
                    Life(instance.url, key, desk.server_port, f"{arm}-{number}", settler, fault)
                )
                if status == 0:
                    break
                deaths.append(fault if status == -signal.SIGKILL else None)
            return arm, deaths

        with ThreadPoolExecutor(1) as seat, ThreadPoolExecutor(agents) as pool:
            deciding = seat.submit(inbox.clear, admin, desk.server_port, finished)
            try:
                work = [
                    pool.submit(see_through, a, n) for n in range(operations) for a in result.arms
                ]
                moments = {len(work) * n // (restarts + 2) for n in range(1, restarts + 1)}
                parts = cycle(server.PARTS)
                for done, future in enumerate(as_completed(work)):
                    arm, deaths = future.result()
                    result.arms[arm].kills.update(filter(None, deaths))
                    result.arms[arm].errors += deaths.count(None)
                    if done in moments:
                        instance.kill(part := next(parts))
                        result.restarts[part] += 1
            finally:
                finished.set()
                pool.shutdown(cancel_futures=True)
            deciding.result()

        for operation in admin.operations.list():
            result.ledger[operation.outcome, operation.settled_by] += 1
            result.retries += operation.attempt - 1
        with MemoryAdminSaver(instance.url, key) as saver:
            for name, arm_result in result.arms.items():
                _count(arm_result, [f"{name}-{n}" for n in range(operations)], desk, saver)
    return result


def _run(life: Life) -> int | None:
    process = _processes.Process(target=agent.live, args=[life])
    # Starting a process reads the exit status of the others, so that must not happen twice at once.
    with _starting:
        process.start()
    multiprocessing.connection.wait([process.sentinel])
    with _starting:
        process.join()
        status = process.exitcode
        process.close()
    return status


def _count(arm: Arm, keys: list[str], desk: Desk, saver: MemoryAdminSaver) -> None:
    for key in keys:
        tickets, checkpoint = desk.tickets.get(key, []), saver.get(agent.config_of(key))
        arm.tickets += len(tickets)
        arm.duplicates += len(tickets[1:])
        arm.lost += not checkpoint or checkpoint["channel_values"].get("ticket") not in tickets
