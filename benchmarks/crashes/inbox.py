"""A script in the operator's seat. It knows only what the Inbox and the ticket service show."""

import threading
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from memoryadmin_client import Client, MemoryAdminError
from memoryadmin_client.models import Operation

from benchmarks.crashes.agent import IN_FLIGHT_SECONDS, Settler
from benchmarks.crashes.desk import find_ticket


def clear(client: Client, desk_port: int, until: threading.Event) -> None:
    while not until.wait(0.5):
        with suppress(MemoryAdminError):  # The server is down, or new evidence came first.
            for operation in client.operations.list(needs_person=True):
                _decide(client, operation, desk_port)


def _decide(client: Client, operation: Operation, desk_port: int) -> None:
    id, version = operation.id, operation.version
    if operation.outcome == "failed":
        client.operations.retry(id, version=version, reason="A check found no ticket.")
    elif operation.outcome == "conflict" or operation.action == Settler.OPERATOR:
        has_landed = datetime.now(UTC) - operation.outcome_at > timedelta(seconds=IN_FLIGHT_SECONDS)
        if ticket := find_ticket(desk_port, operation.operation_id):
            client.operations.resolve(
                id, version=version, outcome="succeeded", reason="It is there.", receipt=ticket
            )
        elif has_landed:
            client.operations.resolve(
                id, version=version, outcome="failed", reason="It is not there.", allow_retry=True
            )
