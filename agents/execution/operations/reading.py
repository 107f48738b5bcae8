"""The operations that an actor may see. Reading notices the leases that have ended."""

from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet, UUIDField, Value
from django.db.models.lookups import IsNull

from agents.access.actor import Actor
from agents.access.roles import Right
from agents.core import limits
from agents.core.sifting import has_any
from agents.erasure.tombstones import why_missing
from agents.execution.models import Attempt, Decision, Finding, Operation, Receipt, Task
from agents.execution.operations import leases
from agents.execution.vocabulary import FINISHED, IN_DOUBT, UNRESOLVED, Outcome

EVER_UNKNOWN = "ever_unknown"  # in place of an outcome: whatever it has become since


@dataclass(frozen=True)
class History:
    """Each list is oldest first."""

    attempts: list[Attempt]
    receipts: list[Receipt]
    findings: list[Finding]
    decisions: list[Decision]


def visible(actor: Actor) -> QuerySet[Operation]:
    actor.require(Right.INSPECT)
    operations = Operation.objects.select_related("subject", "task").defer("task__scratchpad")
    return actor.narrow(operations).order_by("-id")


def list_operations(
    actor: Actor,
    *,
    operation: str | None = None,
    outcome: str | None = None,
    action: str | None = None,
    task: str | None = None,
    thread: str | None = None,
    subject: str | None = None,
    needs_person: bool | None = None,
    since: datetime | None = None,
    before: datetime | None = None,
) -> QuerySet[Operation]:
    """Newest first."""
    operations = visible(actor)
    leases.end_overdue(workspace_id=actor.workspace_id)
    if outcome == EVER_UNKNOWN:
        operations, outcome = operations.filter(_was_unknown(actor, since)), None
    filters = {
        "name": operation,
        "outcome": outcome,
        "action": action,
        "task__name": task,
        "thread_name": thread,
        "subject__name": subject,
        "created_at__gte": since,
        "created_at__lt": before,
    }
    operations = operations.filter(
        **{k: value for k, value in filters.items() if value is not None}
    )
    if needs_person is not None:
        operations = operations.filter(_needs_person() if needs_person else ~_needs_person())
    return operations


def get_operation(actor: Actor, operation_id: UUID) -> Operation:
    operations = visible(actor)
    leases.end_overdue(workspace_id=actor.workspace_id, operation_id=operation_id)
    if operation := operations.filter(id=operation_id).first():
        return operation
    raise why_missing(actor, operation_id)


def history_of(operation: Operation) -> History:
    return History(
        attempts=list(operation.attempts.order_by("number")),
        receipts=list(operation.receipts.order_by("at", "id")),
        findings=list(operation.findings.order_by("at", "id")),
        decisions=list(operation.decisions.order_by("at", "id")),
    )


def similar_to(actor: Actor, operation: Operation) -> list[Operation]:
    """The other unresolved operations among those that are `alike`."""
    same = alike(actor, Value(operation.fingerprint), Value(operation.subject_id, UUIDField()))
    others = same.filter(outcome__in=UNRESOLVED).exclude(id=operation.id).only("name", "outcome")
    return list(others.order_by("id")[: limits.SIMILAR_SHOWN])


def alike(
    actor: Actor, fingerprint: Value | OuterRef, subject: Value | OuterRef
) -> QuerySet[Operation]:
    """Those with the same action and arguments, unless they are for another subject."""
    fits = Q(subject=None) | Q(subject_id=subject) | IsNull(subject, True)
    return visible(actor).select_related(None).filter(fits & Q(fingerprint=fingerprint))


def _was_unknown(actor: Actor, since: datetime | None) -> Q:
    """An attempt's lease ended with no receipt, or its agent said that it could not tell."""
    lapses = Attempt.objects.filter(workspace_id=actor.workspace_id, lapsed=True)
    doubts = Receipt.objects.filter(workspace_id=actor.workspace_id, outcome=Outcome.UNKNOWN)
    if since:
        lapses, doubts = lapses.filter(started_at__gte=since), doubts.filter(at__gte=since)
    return Q(id__in=lapses.values("operation").union(doubts.values("operation")))


def _needs_person() -> Q:
    """A permit to retry is no longer wanted once the task has ended or the agent has replanned."""
    replanned = Operation.objects.filter(
        fingerprint=OuterRef("fingerprint"),
        thread_name=OuterRef("thread_name"),
        created_at__gt=OuterRef("outcome_at"),
    ).exclude(thread_name="")
    # For a join, PostgreSQL would read every task, and this is on every page.
    ended = Task.with_hidden.filter(id=OuterRef("task_id"), status__in=FINISHED)
    is_moot = has_any(ended) | Q(Exists(replanned))
    return Q(asked_at__isnull=False) & (Q(outcome__in=IN_DOUBT) | ~is_moot)
