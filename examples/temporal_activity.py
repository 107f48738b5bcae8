"""The guard inside a Temporal activity. Temporal retries the activity, and there is one ticket.

    temporal server start-dev
    pip install temporalio ./client
    python examples/temporal_activity.py    # with MEMORYADMIN_URL and MEMORYADMIN_API_KEY set

TEMPORAL_ADDRESS replaces 127.0.0.1:7233.
"""

import asyncio
import os
from datetime import timedelta
from typing import Any
from uuid import uuid4

from temporalio import activity, workflow
from temporalio.client import Client as Temporal
from temporalio.common import RetryPolicy
from temporalio.exceptions import ApplicationError
from temporalio.worker import Worker

with workflow.unsafe.imports_passed_through():
    from memoryadmin_client import AsyncClient, OperationFailed
    from memoryadmin_client.models import Operation


class HelpDesk:
    """Stands in for a service that ignores idempotency keys. Its first answer never arrives."""

    def __init__(self) -> None:
        self.tickets: list[dict[str, Any]] = []

    async def create(self, title: str, key: str) -> dict[str, Any]:
        self.tickets.append({"number": len(self.tickets) + 1, "title": title, "key": key})
        if len(self.tickets) == 1:
            raise TimeoutError("The help desk did not answer.")
        return self.tickets[-1]

    async def find(self, operation: Operation) -> dict[str, Any] | None:
        if activity.info().attempt == 1:
            raise ConnectionError("The help desk is still down.")
        return next((t for t in self.tickets if t["key"] == operation.operation_id), None)


class Activities:
    def __init__(self, ledger: AsyncClient, desk: HelpDesk) -> None:
        self.ledger, self.desk = ledger, desk

    @activity.defn
    async def open_ticket(self, title: str) -> int:
        info = activity.info()
        try:
            async with self.ledger.guard(
                # The same on every retry of this activity, and different for any other.
                f"{info.workflow_run_id}/{info.activity_id}",
                action="create_ticket",
                arguments={"title": title},
                verify=self.desk.find,
            ) as op:
                print(f"Attempt {info.attempt}: execute is {op.execute}")
                if op.execute:
                    op.succeeded(await self.desk.create(title, op.idempotency_key))
        except OperationFailed as error:
            raise ApplicationError(str(error), non_retryable=True) from error
        # While the outcome is unknown the guard raises, and Temporal's retries do the waiting.
        if info.attempt == 2:
            raise RuntimeError("The worker fails after the receipt, too.")
        return int(op.receipt["number"])


@workflow.defn
class Complaint:
    @workflow.run
    async def run(self, title: str) -> int:
        return await workflow.execute_activity_method(
            Activities.open_ticket,
            title,
            start_to_close_timeout=timedelta(minutes=1),
            retry_policy=RetryPolicy(maximum_interval=timedelta(minutes=1)),
        )


async def main() -> None:
    temporal = await Temporal.connect(os.environ.get("TEMPORAL_ADDRESS", "127.0.0.1:7233"))
    desk = HelpDesk()
    async with AsyncClient() as ledger:
        activities = [Activities(ledger, desk).open_ticket]
        async with Worker(
            temporal, task_queue="desk", workflows=[Complaint], activities=activities
        ):
            number = await temporal.execute_workflow(
                Complaint.run,
                "Order 1042 arrived damaged",
                id=f"complaint-{uuid4()}",
                task_queue="desk",
            )
    print(f"The workflow got ticket {number}. The help desk has {len(desk.tickets)}.")


if __name__ == "__main__":
    asyncio.run(main())
