"""Committing the intent. This is the only place that ever says "execute"."""

import json
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from django.db import transaction

from agents.access import locks
from agents.access.actor import Actor
from agents.access.roles import Right
from agents.access.secrets import hash_secret, new_secret
from agents.core import limits
from agents.core.errors import Conflict, Erased, Mismatch, NotFound
from agents.core.ids import keyed_hash
from agents.erasure.tombstones import buried_among
from agents.execution.models import Attempt, Operation
from agents.execution.operations import leases
from agents.execution.operations.changing import Change, changing, database_time
from agents.execution.operations.reading import similar_to
from agents.execution.tasks.writing import require_open, require_room, task_to_join
from agents.execution.vocabulary import Outcome


@dataclass(frozen=True)
class Start:
    operation: Operation
    as_of: datetime
    attempt_token: str | None = None  # only for the call that created an attempt
    similar: list[Operation] = field(default_factory=list)

    @property
    def execute(self) -> bool:
        return self.attempt_token is not None


def name_stone(workspace_id: UUID, name: str) -> UUID:
    """What is left of an erased operation, so that it still blocks a repeat."""
    return keyed_hash("operation", workspace_id, name)


def intent_of(workspace_id: UUID, action: str, arguments: Any) -> UUID:
    return keyed_hash("intent", workspace_id, action, _by_value(arguments))


def start(
    actor: Actor,
    *,
    operation: str,
    action: str,
    arguments: Any,
    lease_seconds: float = limits.LEASE.total_seconds(),
    task: str | None = None,
    thread: str | None = None,
    subject: str | None = None,
    refuse_similar: bool = False,
) -> Start:
    actor.require(Right.CONVERSE)
    lease = timedelta(seconds=lease_seconds)
    stone = name_stone(actor.workspace_id, operation)
    intent = intent_of(actor.workspace_id, action, arguments)
    leases.end_overdue(operation__fingerprint=intent)  # So that a warning gives true outcomes.
    with transaction.atomic():
        locks.join_writers(actor.workspace_id)
        locks.lock_names(stone, intent)
        operations = Operation.objects.filter(workspace_id=actor.workspace_id, name=operation)
        if known := operations.only("subject", "fingerprint").first():
            _require_same(actor, known, intent, subject)
            with changing(actor, known.id) as change:
                if change.operation.retry_allowed:
                    return _attempt(change, lease, refuse_similar)
                return Start(change.operation, change.now)
        if buried_among([stone]):
            raise Erased("This operation was erased. It may have happened, so it can't run again.")

        its_task, owner, thread = task_to_join(actor, task=task, subject=subject, thread=thread)
        now = database_time()
        new = Operation.objects.create(
            workspace_id=actor.workspace_id,
            name=operation,
            action=action,
            arguments=arguments,
            fingerprint=intent,
            subject=owner,
            task=its_task,
            thread_name=thread,
            created_at=now,
            outcome_at=now,
        )
        change = Change(actor, new, its_task)
        started = _attempt(change, lease, refuse_similar)
        change.conclude()
        return started


def _attempt(change: Change, lease: timedelta, refuse_similar: bool) -> Start:
    operation = change.operation
    if change.task:
        require_open(change.task)
        require_room(change.task)
    similar = similar_to(change.actor, operation)
    if similar and refuse_similar:
        raise Conflict(
            f"The operation “{similar[0].name}” has the same action and arguments, and no definite "
            "outcome yet.",
            field="operation_id",
            code="similar_unresolved",
        )
    token = new_secret()
    operation.attempt_count += 1
    change.add(
        Attempt,
        number=operation.attempt_count,
        token_hash=hash_secret(token),
        started_at=change.now,
        last_heard_at=change.now,
        lease=lease,
        lease_ends_at=change.now + lease,
    )
    change.become(Outcome.PENDING)
    change.log("start")
    return Start(operation, change.now, token, similar)


def _require_same(actor: Actor, known: Operation, intent: UUID, subject: str | None) -> None:
    if actor.subject_id not in (None, known.subject_id):
        raise NotFound(field="operation_id")
    if known.fingerprint != intent:
        detail = "This operation_id stands for another action or other arguments."
        raise Mismatch(detail, field="operation_id")
    if subject and known.subject and known.subject.name != subject:
        detail = "This operation has another subject."
        raise Conflict(detail, field="subject_id", code="subject_differs")


def _by_value(arguments: Any) -> Any:
    """5 and 5.0 are one number, and clients differ in which they write."""

    def number(text: str) -> float:
        return int(value) if (value := float(text)).is_integer() else value

    return json.loads(json.dumps(arguments), parse_float=number)
