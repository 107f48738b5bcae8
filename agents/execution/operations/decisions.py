"""Deciding what happened, and whether it may be tried again."""

from typing import Any
from uuid import UUID

from django.utils.translation import gettext as _

from agents.access.actor import Actor
from agents.access.events import EventType
from agents.access.roles import Right
from agents.core import limits
from agents.core.errors import Conflict, Forbidden, Invalid, StaleVersion
from agents.execution.models import Decision, Operation
from agents.execution.operations import restored
from agents.execution.operations.changing import Change, changing
from agents.execution.operations.receipts import last_decided_at
from agents.execution.vocabulary import DEFINITE, Outcome, Ruling, SettledBy


def resolve(
    actor: Actor,
    operation_id: UUID,
    *,
    version: int,
    outcome: str,
    reason: str,
    receipt: Any = None,
    allow_retry: bool = False,
) -> Operation:
    """`allow_retry` does the second act at once, so that no agent sees the failure without it."""
    actor.require(Right.OPERATE)
    if allow_retry and outcome != Outcome.FAILED:
        raise Invalid("Only a failed operation can be retried.", field="allow_retry")
    with changing(actor, operation_id) as change:
        operation = change.operation
        _require_version(operation, version)
        if operation.outcome in DEFINITE:
            raise Conflict(_("This operation is already settled."), code="already_settled")
        is_live = change.live_attempt is not None
        if operation.outcome == Outcome.PENDING or (is_live and outcome == Outcome.FAILED):
            detail = _(
                "An attempt is still under way. Wait for its receipt or the end of its lease."
            )
            raise Conflict(detail, code="still_pending")
        _rule(change, Ruling(outcome), reason, version, receipt)
        if outcome == Outcome.SUCCEEDED:
            shown = _believe_success(change)
            change.become(outcome, SettledBy.DECISION, shown if receipt is None else receipt)
        else:
            for attempt in change.attempts:
                change.believe(attempt, Outcome.FAILED)
            change.become(outcome, SettledBy.DECISION, receipt)
        if allow_retry:
            _permit(change, reason, version)
        change.news.append(EventType.OPERATION_DECIDED)
    return operation


def decide_retry(
    actor: Actor, operation_id: UUID, *, version: int, reason: str, allow: bool = True
) -> Operation:
    """Grant one permit or, as an operator, refuse or withdraw it."""
    actor.require(Right.CONVERSE if allow else Right.OPERATE)
    with changing(actor, operation_id) as change:
        operation = change.operation
        _require_version(operation, version)
        if operation.outcome != Outcome.FAILED:
            detail = _("Only an operation that is known to have had no effect can be retried.")
            raise Conflict(detail, code="not_failed")
        is_operator = actor.may(Right.OPERATE)
        if not is_operator and operation.settled_by != SettledBy.RECEIPT:
            raise Forbidden(
                "An agent may retry only after its own definite failure. An operator can allow it.",
                code="needs_operator",
            )
        if not is_operator and restored.is_from_backup(operation):
            raise Conflict(
                "This failure was restored from a backup, and may have been retried since. "
                "An operator can allow a retry.",
                code="restored",
            )
        if allow and operation.retry_allowed:
            return operation
        if allow:
            _permit(change, reason, version)
        else:
            _rule(change, Ruling.RETRY_REFUSED, reason, version)
            # From here on it is a person's decision, which the agent's own permit can't undo.
            operation.retry_allowed, operation.settled_by = False, SettledBy.DECISION
        operation.asked_at = None
        if is_operator:
            change.news.append(EventType.OPERATION_DECIDED)
    return operation


def _believe_success(change: Change) -> Any:
    """Marks the attempts that had the effect, and gives the first receipt that shows it."""
    overruled_at = last_decided_at(change.operation, Outcome.FAILED)
    successes = change.operation.receipts.filter(outcome=Outcome.SUCCEEDED, at__gt=overruled_at)
    receipts = successes.order_by("at", "id")
    numbers = {receipt.attempt for receipt in receipts} or {change.operation.attempt_count}
    for number in numbers:
        change.believe(change.attempts[number - 1], Outcome.SUCCEEDED)
    return next((receipt.body for receipt in receipts if receipt.body is not None), None)


def _permit(change: Change, reason: str, version: int) -> None:
    if change.operation.attempt_count >= limits.ATTEMPTS_PER_OPERATION:
        detail = _("An operation may have %(limit)d attempts.")
        raise Conflict(detail % {"limit": limits.ATTEMPTS_PER_OPERATION}, code="limit_reached")
    _rule(change, Ruling.RETRY_ALLOWED, reason, version)
    change.operation.retry_allowed = True


def _rule(change: Change, ruling: Ruling, reason: str, version: int, receipt: Any = None) -> None:
    if not reason.strip():
        raise Invalid(_("Say why."), field="reason")
    change.add(
        Decision, ruling=ruling, reason=reason, version=version, receipt=receipt, at=change.now
    )
    change.log(ruling)


def _require_version(operation: Operation, seen: int) -> None:
    if seen != operation.version:
        raise StaleVersion(operation.version)
