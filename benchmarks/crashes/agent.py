"""One life of an agent: a process that resumes its thread, opens a ticket, and may be killed."""

import logging
import os
import signal
import sys
import threading
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, TypedDict

from langchain_core.runnables import RunnableConfig
from langgraph.graph import START, StateGraph
from memoryadmin_client import Client, MemoryAdminError
from memoryadmin_client.langgraph import MemoryAdminSaver
from memoryadmin_client.models import Operation

from benchmarks.crashes import desk

LEASE_SECONDS = 3
IN_FLIGHT_SECONDS = 3
WAIT_SECONDS = 60


class Fault(StrEnum):
    BEFORE_CALL = "before the call"
    DURING_CALL = "with the request in flight"
    AFTER_EFFECT = "after the effect"
    AFTER_RECEIPT = "after the receipt"


class Settler(StrEnum):
    """Who finds out what happened. It is also the operation's action."""

    CALLBACK = "ticket_with_verify"
    HTTP_CHECK = "ticket_with_check"
    OPERATOR = "ticket_with_operator"


@dataclass(frozen=True)
class Life:
    url: str
    api_key: str
    desk_port: int
    key: str
    settler: Settler | None  # None: no guard, only checkpoints
    fault: Fault | None


class State(TypedDict):
    ticket: int | None


def config_of(key: str) -> RunnableConfig:
    return {"configurable": {"thread_id": key}}


def live(life: Life) -> None:
    logging.getLogger("memoryadmin_client").setLevel(logging.ERROR)

    def step(state: State) -> State:
        ticket = _guarded(life, life.settler) if life.settler else _effect(life, life.key)
        _die_at(life, Fault.AFTER_RECEIPT)
        return {"ticket": ticket["id"]}

    saver, config = MemoryAdminSaver(life.url, life.api_key), config_of(life.key)
    graph = StateGraph(State).add_node(step).add_edge(START, "step").compile(checkpointer=saver)
    try:
        start: Any = None if saver.get_tuple(config) else {"ticket": None}
        graph.invoke(start, config, durability="sync")
    except MemoryAdminError:
        sys.exit(1)  # Whoever runs an agent starts it again.


def _guarded(life: Life, settler: Settler) -> Any:
    def verify(operation: Operation) -> Any:
        return desk.find_ticket(life.desk_port, operation.operation_id)

    client = Client(life.url, life.api_key)
    with client.guard(
        life.key,
        action=settler,
        arguments={"title": life.key},
        task_id=life.key,
        verify=verify if settler == Settler.CALLBACK else None,
        in_flight_seconds=IN_FLIGHT_SECONDS,
        lease_seconds=LEASE_SECONDS,
        wait=WAIT_SECONDS,
    ) as operation:
        if operation.execute:
            operation.succeeded(_effect(life, operation.idempotency_key))
    return operation.receipt


def _effect(life: Life, key: str) -> Any:
    _die_at(life, Fault.BEFORE_CALL)
    is_slow = life.fault == Fault.DURING_CALL
    if is_slow:
        threading.Timer(desk.SLOW_SECONDS / 5, _die_at, [life, Fault.DURING_CALL]).start()
    ticket = desk.create_ticket(life.desk_port, key, slow=is_slow)
    _die_at(life, Fault.AFTER_EFFECT)
    return ticket


def _die_at(life: Life, point: Fault) -> None:
    if life.fault == point:
        os.kill(os.getpid(), signal.SIGKILL)
