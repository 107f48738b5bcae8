from typing import Any
from uuid import UUID

from agents.access.rest import Call, Endpoint, WithStatus, route
from agents.execution.checks import running
from agents.execution.models import Operation
from agents.execution.operations import decisions, leases, reading, receipts, shapes, starting


class _Extended:
    """An operation with more attributes, for a shape that shows both on one level."""

    def __init__(self, operation: Operation, **more: object) -> None:
        self._operation = operation
        vars(self).update(more)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._operation, name)


def _in_full(operation: Operation) -> object:
    return _Extended(operation, history=reading.history_of(operation))


@Endpoint(shapes.Start, takes=shapes.Intent, statuses=(201, 200), stores_answer=False)
def start_operation(call: Call) -> object:
    """Record the intent to have an effect, and learn whether to carry it out.

    Only the call that creates an attempt gets `execute: true`, with a 201. That answer is never
    given again, even for an `Idempotency-Key`. Other arguments for a known id are a 422.
    """
    start = starting.start(call.actor, **call.given)
    answer = _Extended(
        start.operation,
        execute=start.execute,
        attempt_token=start.attempt_token,
        similar=start.similar,
        as_of=start.as_of,
    )
    return WithStatus(201 if start.execute else 200, answer)


@Endpoint(shapes.Operation, takes=shapes.OperationFilter)
def list_operations(call: Call) -> object:
    """List operations, newest first."""
    return reading.list_operations(call.actor, **call.given)


@Endpoint(shapes.OperationInFull)
def get_operation(call: Call, id: UUID) -> object:
    """Read an operation with its attempts, receipts, findings and decisions."""
    return _in_full(reading.get_operation(call.actor, id))


@Endpoint(shapes.OperationInFull, takes=shapes.Heartbeat)
def renew_lease(call: Call, id: UUID) -> object:
    """Keep an attempt's lease alive. After the lease has ended, the outcome stays as it is."""
    return _in_full(leases.heartbeat(call.actor, id, **call.given))


@Endpoint(shapes.OperationInFull, takes=shapes.NewReceipt)
def add_receipt(call: Call, id: UUID) -> object:
    """Report how an attempt ended.

    A late receipt settles an unknown outcome. One that disagrees makes a conflict.
    """
    return _in_full(receipts.add_receipt(call.actor, id, **call.given))


@Endpoint(shapes.OperationInFull, takes=shapes.Absence)
def report_not_found(call: Call, id: UUID) -> object:
    """Report that you looked for the effect and found nothing.

    This settles an unknown outcome as failed only if the request could no longer be in flight.
    """
    return _in_full(receipts.report_not_found(call.actor, id, **call.given))


@Endpoint(shapes.OperationInFull, statuses=(202,))
def check_operation(call: Call, id: UUID) -> object:
    """Have a worker run the action's HTTP check now."""
    return _in_full(running.check_now(call.actor, id))


@Endpoint(shapes.OperationInFull, takes=shapes.OperationResolution)
def resolve_operation(call: Call, id: UUID) -> object:
    """Decide an unknown outcome or a conflict."""
    return _in_full(decisions.resolve(call.actor, id, **call.given))


@Endpoint(shapes.OperationInFull, takes=shapes.Permit)
def retry_operation(call: Call, id: UUID) -> object:
    """Allow one more attempt at a failed operation.

    An agent may do so only after its own definite failure.
    """
    return _in_full(decisions.decide_retry(call.actor, id, **call.given))


urlpatterns = [
    route("operations/", get=list_operations, post=start_operation),
    route("operations/<uuid:id>/", get=get_operation),
    route("operations/<uuid:id>/heartbeat/", post=renew_lease),
    route("operations/<uuid:id>/receipts/", post=add_receipt),
    route("operations/<uuid:id>/not-found/", post=report_not_found),
    route("operations/<uuid:id>/check/", post=check_operation),
    route("operations/<uuid:id>/resolve/", post=resolve_operation),
    route("operations/<uuid:id>/retry/", post=retry_operation),
]
