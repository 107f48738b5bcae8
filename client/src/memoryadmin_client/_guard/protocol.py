"""What a guard says to the ledger before and after the effect. Nothing here does any I/O."""

import inspect
import time
from collections.abc import Iterator
from datetime import datetime
from typing import Any, Literal

from memoryadmin_client import errors
from memoryadmin_client._calls import Call
from memoryadmin_client._guard import receipts
from memoryadmin_client._guard.options import Options
from memoryadmin_client._guard.steps import Look, Pause, Steps, send
from memoryadmin_client._logging import logger
from memoryadmin_client._resources.operations import Operations
from memoryadmin_client.models import Operation, OperationInFull, Start

FIRST_PAUSE = 0.1
LONGEST_PAUSE = 2.0
LONGEST_PAUSE_BETWEEN_LOOKS = 30.0
EXIT_TIMEOUT = 2.0  # Whoever cancels, or presses Ctrl-C, is waiting.
LEASE_RENEWALS = 3

TRANSIENT = (
    errors.NetworkError,
    errors.ServerError,
    errors.ThrottledError,
    errors.UnexpectedResponseError,
)
_WITHOUT_RECEIPT: dict[str, tuple[type[errors.OperationError], str]] = {
    "pending": (errors.OperationPending, "is still under way in another attempt"),
    "unknown": (
        errors.OutcomeUnknown,
        "may or may not have happened. It is not repeated until a check, or an operator in the "
        "Inbox, has settled it. Then call again with the same operation_id",
    ),
    "conflict": (errors.OperationConflict, "has evidence that disagrees. An operator must decide"),
    "failed": (errors.OperationFailed, "did not happen, and has no permit to run again"),
}


def intent(
    operation_id: str,
    action: str,
    arguments: Any,
    task_id: str | None,
    thread_id: str | None,
    subject_id: str | None,
    options: Options,
) -> Call[Start]:
    return Operations.start(
        None,
        operation_id,
        action=action,
        arguments=arguments,
        task_id=task_id,
        thread_id=thread_id,
        subject_id=subject_id,
        lease_seconds=options.lease_seconds,
        refuse_similar=options.refuse_similar,
    )


def begin(intent: Call[Start], options: Options) -> Steps[Operation]:
    """Gives a `Start` with `execute`, or an operation that has succeeded. Anything else raises."""
    deadline = time.monotonic() + options.wait
    pauses, between_looks = _pauses(LONGEST_PAUSE), _pauses(LONGEST_PAUSE_BETWEEN_LOOKS)
    next_look, may_retry = 0.0, options.retry_failed
    while True:
        asked = time.monotonic()
        try:
            start = yield from send(intent)
        except TRANSIENT:
            if time.monotonic() >= deadline:
                raise
            yield Pause(_within(deadline, pauses))
            continue
        if start.execute:
            for similar in start.warnings:
                logger.warning(
                    "Operation %s has the action and arguments of %s, whose outcome is %s.",
                    *(start.id, similar.id, similar.outcome),
                )
            yield from _secure_lease(start, asked, options)
            return start
        operation: Operation = start
        if start.outcome == "unknown" and asked >= min(next_look, deadline):
            operation = yield from _verify(start, start.as_of, options)
            next_look = time.monotonic() + next(between_looks)
        if operation.outcome == "succeeded":
            return operation
        if operation.retry_allowed:
            continue
        if may_retry and _is_own_failure(operation):
            may_retry = False
            yield from permit(operation, "Called again after a definite failure.")
            continue
        # A failure that a check found is in the Inbox, where it may yet get a permit.
        is_final = operation.outcome == "failed" and operation.settled_by != "check"
        if is_final or time.monotonic() >= deadline:
            raise error_for(operation)
        yield Pause(_within(deadline, pauses))


def record_success(start: Start, result: object, options: Options) -> Steps[Operation]:
    try:
        try:
            operation = yield from _deliver_receipt(
                start, "succeeded", receipts.of_result(result), options
            )
        except (errors.InvalidError, errors.TooLargeError) as refusal:
            why = "too_large" if refusal.status == 413 else "unstorable"
            stand_in = receipts.stand_in(result, why)
            operation = yield from _deliver_receipt(start, "succeeded", stand_in, options)
    except Exception as cause:
        # A caller that was cancelled meanwhile never sees the error.
        logger.error(
            "Operation %s happened, but got no receipt: %s.", start.id, type(cause).__name__
        )
        lost = errors.ReceiptNotRecorded(
            f"The operation “{start.operation_id}” happened, but its receipt was not recorded. "
            "Don't repeat it under another id. This error's `result` is what it gave.",
            start,
        )
        lost.result, lost.attempt_token = result, start.attempt_token
        raise lost from cause
    if operation.outcome != "succeeded":
        conflict = errors.OperationConflict(
            f"The operation “{start.operation_id}” happened, though the ledger had it otherwise. "
            "An operator must decide. This error's `result` is what it gave.",
            operation,
        )
        conflict.result = result
        raise conflict
    return operation


def record_error(start: Start, error: BaseException, options: Options) -> Steps[Operation]:
    """Gives the operation. Unless that has succeeded after all, `error` is to go on its way."""
    receipt, is_definite = receipts.of_error(error), options.is_definite(error)
    try:
        if is_definite:
            operation = yield from _deliver_receipt(start, "failed", receipt, options)
        else:
            call = _receipt(start, "unknown", receipt)
            is_leaving = not isinstance(error, Exception)
            operation = yield from send(call.once(EXIT_TIMEOUT) if is_leaving else call)
    except Exception as cause:
        logger.warning("Operation %s got no receipt: %s.", start.id, type(cause).__name__)
        if is_definite or not isinstance(error, Exception):
            return start
        raise error_for(start, "unknown") from error
    if not isinstance(error, Exception) or (is_definite and operation.outcome == "failed"):
        return operation
    latest: Operation = operation
    if operation.outcome == "unknown":
        # Another start would give a time too, but might use up a permit that nobody can act on.
        latest = yield from _verify(operation, operation.receipts[-1].at, options)
    if latest.outcome != "succeeded":
        raise error_for(latest) from error
    return latest


def permit(operation: Operation, reason: str) -> Steps[None]:
    """Take the agent's own permit. If that is refused, the next start shows how things stand."""
    try:
        yield Operations.retry(None, operation.id, version=operation.version, reason=reason)
    except errors.ConflictError as refusal:
        logger.info("Operation %s got no permit: %s.", operation.id, refusal.code)


def heartbeat(start: Start) -> Call[OperationInFull]:
    return Operations.heartbeat(None, start.id, attempt_token=start.attempt_token)


def error_for(operation: Operation, outcome: str | None = None) -> errors.OperationError:
    kind, words = _WITHOUT_RECEIPT.get(outcome or operation.outcome, _WITHOUT_RECEIPT["unknown"])
    return kind(f"The operation “{operation.operation_id}” {words}.", operation)


def _secure_lease(start: Start, asked: float, options: Options) -> Steps[None]:
    """The lease began no earlier than the request for it. Half of it must be left to begin."""
    renewals = 0
    while time.monotonic() - asked > options.lease_seconds / 2:
        asked, renewals = time.monotonic(), renewals + 1
        if renewals > LEASE_RENEWALS or not (yield from _renew(start)):
            yield from _abandon_attempt(start, options)


def _renew(start: Start) -> Steps[bool]:
    try:
        operation = yield from send(heartbeat(start))
    except TRANSIENT:
        return False
    return (operation.outcome, operation.attempt) == ("pending", start.attempt)


def _abandon_attempt(start: Start, options: Options) -> Steps[None]:
    """Only this process knows that the attempt had no effect. Saying so spares an operator."""
    receipt = {"error": "LeaseExpired", "message": "The lease ran out before the effect began."}
    operation = yield from _deliver_receipt(start, "failed", receipt, options)
    if not _is_own_failure(operation):
        raise error_for(operation)
    yield from permit(operation, receipt["message"])
    raise errors.LeaseExpired(
        f"The lease of “{start.operation_id}” ran out before the effect began, so nothing ran. "
        "Call again, perhaps with more `lease_seconds`.",
        operation,
    )


def _verify(operation: Operation, as_of: datetime, options: Options) -> Steps[Operation]:
    """`as_of` is a time on the ledger's clock that has already passed."""
    if options.verify is None:
        return operation
    try:
        found = yield Look(options.verify, operation)
        if inspect.iscoroutine(found):
            found.close()
            raise TypeError("An async `verify` needs an AsyncClient.")
        if found is not None and not found:  # Taken for a receipt, it would lose the effect.
            raise TypeError("`verify` must give a receipt or None, and not False or empty.")
    except Exception:
        logger.warning("Operation %s could not be verified.", operation.id, exc_info=True)
        return operation
    try:
        return (yield from _report(operation, found, as_of, options))
    except errors.MemoryAdminError as cause:
        logger.warning("Operation %s got no finding: %s.", operation.id, type(cause).__name__)
        return operation


def _report(
    operation: Operation, found: object, as_of: datetime, options: Options
) -> Steps[Operation]:
    # By now a later attempt may have begun, of which this look says nothing.
    about = {"id": operation.id, "attempt": operation.attempt}
    if found is None:
        in_flight = options.in_flight_seconds
        call = Operations.report_not_found(
            None, looked_at=as_of, in_flight_seconds=in_flight, **about
        )
        return (yield from send(call))
    about |= {"outcome": "succeeded", "source": "check"}
    try:
        call = Operations.add_receipt(None, receipt=receipts.of_result(found), **about)
        return (yield from send(call))
    except (errors.InvalidError, errors.TooLargeError):
        call = Operations.add_receipt(None, receipt=receipts.stand_in(found, "unstorable"), **about)
        return (yield from send(call))


def _deliver_receipt(
    start: Start, outcome: Literal["succeeded", "failed"], receipt: Any, options: Options
) -> Steps[OperationInFull]:
    deadline, pauses = time.monotonic() + options.receipt_timeout, _pauses(LONGEST_PAUSE)
    while True:
        try:
            return (yield from send(_receipt(start, outcome, receipt)))
        except TRANSIENT:
            if time.monotonic() >= deadline:
                raise
        yield Pause(_within(deadline, pauses))


def _receipt(start: Start, outcome: str, receipt: Any) -> Call[OperationInFull]:
    return Operations.add_receipt(
        None, start.id, outcome=outcome, receipt=receipt, attempt_token=start.attempt_token
    )


def _is_own_failure(operation: Operation) -> bool:
    return (operation.outcome, operation.settled_by) == ("failed", "receipt")


def _pauses(longest: float) -> Iterator[float]:
    pause = FIRST_PAUSE
    while True:
        yield pause
        pause = min(2 * pause, longest)


def _within(deadline: float, pauses: Iterator[float]) -> float:
    return max(0.0, min(next(pauses), deadline - time.monotonic()))
