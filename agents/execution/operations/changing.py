"""The frame around every change to an operation: locks and the lease before, consequences after."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any, TypeVar
from uuid import UUID

from django.db import transaction
from django.db.models import Model

from agents.access import audit, events, locks
from agents.access.actor import Actor
from agents.access.events import Event, EventType
from agents.core import prepared
from agents.erasure.tombstones import why_missing
from agents.execution.checks.configuring import check_for
from agents.execution.models import Attempt, Operation, Task
from agents.execution.tasks import following
from agents.execution.vocabulary import IN_DOUBT, Outcome, SettledBy
from agents.jobs.queue import enqueue

CHECK_JOB = "check"
M = TypeVar("M", bound=Model)


def database_time() -> datetime:
    """One clock for every web process and worker. Unlike now(), it runs on during a lock's wait."""
    now: datetime = prepared.run("SELECT clock_timestamp()")[0][0]
    return now


class Change:
    """One act on an operation whose row, and whose task's, are locked."""

    def __init__(self, actor: Actor, operation: Operation, task: Task | None) -> None:
        self.actor, self.operation, self.task = actor, operation, task
        self.now = database_time()
        self.attempts = list(operation.attempts.order_by("number")) if operation.version else []
        self.news: list[EventType] = []
        self._stored = (operation.version, operation.outcome, operation.attempt_count)
        self._cause = actor

    @property
    def live_attempt(self) -> Attempt | None:
        return next((a for a in self.attempts[-1:] if a.outcome == Outcome.PENDING), None)

    def add(self, model: type[M], **fields: Any) -> M:
        """Store an attempt, a receipt, a finding or a decision."""
        return model._default_manager.create(
            workspace_id=self.actor.workspace_id,
            actor_type=self.actor.party.type,
            actor_id=self.actor.party.id,
            operation=self.operation,
            **fields,
        )

    def believe(self, attempt: Attempt, outcome: str) -> None:
        attempt.outcome = outcome
        attempt.save(update_fields=["outcome", "lapsed"])

    def become(self, outcome: str, settled_by: str = "", receipt: Any = None) -> None:
        operation = self.operation
        operation.outcome, operation.outcome_at = outcome, self.now
        operation.settled_by, operation.receipt = settled_by, receipt
        operation.retry_allowed = False
        operation.next_check_at, operation.check_count = None, 0
        awaits_permit = outcome == Outcome.FAILED and settled_by == SettledBy.CHECK
        is_asking = outcome in IN_DOUBT or awaits_permit
        operation.asked_at = (operation.asked_at or self.now) if is_asking else None
        self._cause = self.actor

    def log(self, act: str, actor: Actor | None = None) -> None:
        """Every act that is logged makes a new version, so no decision overlooks it."""
        self.operation.version += 1
        audit.log(
            actor or self.actor, f"operation.{act}", self.operation.id, self.operation.subject_id
        )

    def end_lease_if_overdue(self) -> None:
        attempt = self.live_attempt
        if attempt and attempt.lease_ends_at <= self.now:
            system = Actor.system(self.actor.workspace_id)
            attempt.lapsed = True
            self.believe(attempt, Outcome.UNKNOWN)
            if self.operation.outcome == Outcome.PENDING:
                self.become(Outcome.UNKNOWN)
                self.operation.outcome_at = self.operation.asked_at = attempt.lease_ends_at
            elif self.operation.outcome == Outcome.SUCCEEDED:  # by another attempt
                self.become(Outcome.CONFLICT)
            self.log("lapse", system)
            self._cause = system

    def conclude(self) -> None:
        operation = self.operation
        version, outcome, attempt_count = self._stored
        if operation.version == version:
            return
        has_moved = (operation.outcome, operation.attempt_count) != (outcome, attempt_count)
        if has_moved:
            self._announce(was_in_doubt=outcome in IN_DOUBT)
        operation.save()
        if has_moved and self.task:
            following.follow(self._cause, self.task, operation)
        news = (Event(type, operation.id, operation.version) for type in self.news)
        events.publish(operation.workspace_id, *news)

    def _announce(self, *, was_in_doubt: bool) -> None:
        operation = self.operation
        if operation.outcome == Outcome.UNKNOWN:
            self.news.append(EventType.OPERATION_UNKNOWN)
            if check_for(operation):
                operation.next_check_at = self.now
                enqueue(operation.workspace_id, CHECK_JOB, operation.id)
        elif operation.outcome == Outcome.CONFLICT:
            self.news.append(EventType.OPERATION_CONFLICT)
        elif operation.settled_by == SettledBy.CHECK or (
            operation.settled_by == SettledBy.RECEIPT and was_in_doubt
        ):
            self.news.append(EventType.OPERATION_SETTLED)


@contextmanager
def changing(actor: Actor, operation_id: UUID) -> Iterator[Change]:
    """A transaction in which the operation is as the database clock has it, and stays so."""
    with transaction.atomic():
        locks.join_writers(actor.workspace_id)
        operations = actor.narrow(Operation.objects.filter(id=operation_id))
        tasks = Task.objects.filter(id__in=operations.values("task_id"))
        task = tasks.select_for_update(no_key=True).first()
        operation = operations.select_for_update(no_key=True).first()
        if operation is None:
            raise why_missing(actor, operation_id)
        change = Change(actor, operation, task)
        change.end_lease_if_overdue()
        yield change
        change.conclude()
