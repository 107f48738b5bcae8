"""Keeping an attempt's lease alive, and noticing that it has ended."""

from contextlib import suppress
from datetime import timedelta
from uuid import UUID

from django.db.models.functions import Now

from agents.access.actor import Actor
from agents.access.roles import Right
from agents.access.secrets import hash_secret
from agents.core import prepared
from agents.core.errors import Erased, Forbidden
from agents.execution.models import Attempt, Operation
from agents.execution.operations.changing import Change, changing
from agents.execution.vocabulary import Outcome

_ANY_OVERDUE = f"""
    SELECT FROM execution_attempt
    WHERE outcome = '{Outcome.PENDING}' AND lease_ends_at <= statement_timestamp() LIMIT 1
"""


def heartbeat(
    actor: Actor, operation_id: UUID, *, attempt_token: str, lease_seconds: float | None = None
) -> Operation:
    """A late one revives nothing. It only shows that the request may still be in flight."""
    actor.require(Right.CONVERSE)
    with changing(actor, operation_id) as change:
        attempt = attempt_holding(change, attempt_token)
        if attempt.outcome == Outcome.PENDING:
            lease = timedelta(seconds=lease_seconds) if lease_seconds else attempt.lease
            attempt.lease_ends_at = max(attempt.lease_ends_at, change.now + lease)
            attempt.heartbeats += 1
        attempt.last_heard_at = change.now
        attempt.save(update_fields=["lease_ends_at", "heartbeats", "last_heard_at"])
    return change.operation


def attempt_holding(change: Change, token: str) -> Attempt:
    for attempt in change.attempts:
        if attempt.token_hash == hash_secret(token):
            return attempt
    detail = "No attempt of this operation has this token."
    raise Forbidden(detail, field="attempt_token", code="wrong_token")


def end_overdue(**among: UUID) -> None:
    """The sweep calls it for all attempts, and each read for those that it is about to show."""
    if not prepared.run(_ANY_OVERDUE):
        return
    overdue = Attempt.objects.filter(
        outcome=Outcome.PENDING, lease_ends_at__lte=Now(), operation__erasure_id=None, **among
    )
    for workspace_id, operation_id in overdue.values_list("workspace_id", "operation_id"):
        with suppress(Erased), changing(Actor.system(workspace_id), operation_id):
            pass  # The frame ends the lease.
