"""Weighing evidence: an agent's receipts, and what checks find."""

from datetime import UTC, datetime, timedelta
from typing import Any
from uuid import UUID

from agents.access.actor import Actor
from agents.access.roles import Right
from agents.core import limits
from agents.core.errors import Conflict, Invalid
from agents.core.ids import fingerprint
from agents.execution.models import Attempt, Finding, Operation, Receipt
from agents.execution.operations.changing import Change, changing
from agents.execution.operations.leases import attempt_holding
from agents.execution.vocabulary import CHECK_SOURCE, DEFINITE, Found, Outcome, SettledBy


def add_receipt(
    actor: Actor,
    operation_id: UUID,
    *,
    outcome: str,
    receipt: Any = None,
    source: str = "agent",
    attempt_token: str | None = None,
    attempt: int | None = None,
) -> Operation:
    """The same receipt again changes nothing. A check names its `attempt`, or means the latest."""
    actor.require(Right.CONVERSE)
    if attempt_token is None and source != CHECK_SOURCE:
        detail = "A receipt needs its attempt's token, unless its source is `check`."
        raise Invalid(detail, field="attempt_token")
    if attempt_token is not None and attempt is not None:
        raise Invalid("The token says which attempt is meant.", field="attempt")
    with changing(actor, operation_id) as change:
        about = attempt_holding(change, attempt_token) if attempt_token else _ended(change, attempt)
        weigh(change, about, outcome, receipt, source)
    return change.operation


def report_not_found(
    actor: Actor,
    operation_id: UUID,
    *,
    looked_at: datetime,
    in_flight_seconds: int | None = None,
    attempt: int | None = None,
) -> Operation:
    """For a caller that asked the receiver itself. `looked_at` is a time from before it asked."""
    actor.require(Right.CONVERSE)
    with changing(actor, operation_id) as change:
        weigh_absence(change, _ended(change, attempt), looked_at, in_flight_seconds)
    return change.operation


def weigh(change: Change, attempt: Attempt, outcome: str, body: Any, source: str) -> None:
    operation = change.operation
    same = fingerprint(attempt.number, outcome, body, source)
    repeats = operation.receipts.filter(fingerprint=same)
    if source == CHECK_SOURCE:  # An agent's repeat is a resend, and a check's is a new look.
        repeats = repeats.filter(at__gt=last_decided_at(operation, *DEFINITE))
    if repeats.exists():
        return
    if operation.receipts.count() >= limits.RECEIPTS_PER_OPERATION:
        detail = f"An operation may have {limits.RECEIPTS_PER_OPERATION} receipts."
        raise Conflict(detail, code="limit_reached")
    disagrees = _disagrees(operation, attempt, outcome, source)
    change.add(
        Receipt,
        attempt=attempt.number,
        outcome=outcome,
        body=body,
        source=source,
        fingerprint=same,
        late=attempt.outcome != Outcome.PENDING,
        disagreed=disagrees,
        at=change.now,
    )
    change.log("receipt")
    if attempt.outcome not in DEFINITE:
        change.believe(attempt, outcome)
    if disagrees:
        if operation.outcome != Outcome.CONFLICT:
            change.become(Outcome.CONFLICT)
    elif attempt.number == operation.attempt_count and operation.outcome != outcome:
        if operation.outcome in (Outcome.PENDING, Outcome.UNKNOWN):
            settler = SettledBy.CHECK if source == CHECK_SOURCE else SettledBy.RECEIPT
            change.become(outcome, *((settler, body) if outcome in DEFINITE else ()))
    elif operation.outcome == outcome == Outcome.SUCCEEDED and operation.receipt is None:
        operation.receipt = body


def weigh_absence(
    change: Change,
    attempt: Attempt,
    looked_at: datetime,
    in_flight_seconds: int | None,
    status: int | None = None,
) -> Finding:
    """Finding nothing proves a failure only if the request could no longer arrive by then."""
    until = None
    if in_flight_seconds is not None:
        until = may_have_left_at(change, attempt) + timedelta(seconds=in_flight_seconds)
    settles = (
        until is not None
        and until <= min(looked_at, change.now)
        and attempt.outcome == change.operation.outcome == Outcome.UNKNOWN
    )
    if settles:
        weigh(change, attempt, Outcome.FAILED, None, CHECK_SOURCE)
    return note_finding(
        change, attempt, Found.NOT_FOUND, status=status, in_flight_until=until, settled=settles
    )


def may_have_left_at(change: Change, attempt: Attempt) -> datetime:
    """The latest time at which the attempt's agent is known to have been able to send."""
    its_own = change.operation.receipts.filter(attempt=attempt.number).exclude(source=CHECK_SOURCE)
    times = [attempt.last_heard_at, *its_own.values_list("at", flat=True)]
    return max(*times, attempt.lease_ends_at if attempt.lapsed else attempt.started_at)


def note_finding(change: Change, attempt: Attempt, result: Found, **fields: Any) -> Finding:
    """It makes no new version: a check that keeps finding nothing must not foil a decision."""
    finding = change.add(Finding, attempt=attempt.number, result=result, at=change.now, **fields)
    older = change.operation.findings.order_by("-at", "-id")[limits.FINDINGS_KEPT :]
    Finding.objects.filter(id__in=older.values("id")).delete()
    return finding


def last_decided_at(operation: Operation, *outcomes: Outcome) -> datetime:
    """When it was last decided so. If it never was, a time before all of its receipts."""
    times = operation.decisions.filter(ruling__in=outcomes).values_list("at", flat=True)
    return max(times, default=datetime.min.replace(tzinfo=UTC))


def _disagrees(operation: Operation, attempt: Attempt, outcome: str, source: str) -> bool:
    """An agent's own doubt counts against a failure: its request may have left after all."""
    if outcome == Outcome.UNKNOWN and source == CHECK_SOURCE:
        return False
    if attempt.outcome == Outcome.SUCCEEDED:
        return outcome == Outcome.FAILED
    if attempt.outcome == Outcome.FAILED:
        return outcome != Outcome.FAILED
    # It was decided that another attempt had the effect, and now this one may have had it too.
    return operation.outcome == Outcome.SUCCEEDED and outcome not in (
        Outcome.FAILED,
        attempt.outcome,
    )


def _ended(change: Change, number: int | None) -> Attempt:
    """An attempt that a check may speak of. While its lease runs, only its agent may."""
    if number is not None and number > len(change.attempts):
        raise Invalid(f"The latest attempt is number {len(change.attempts)}.", field="attempt")
    attempt = change.attempts[number - 1 if number else -1]
    if attempt.outcome == Outcome.PENDING:
        detail = "This attempt is still under way. Check it when its lease has ended."
        raise Conflict(detail, code="still_pending")
    return attempt
