"""After a backup is restored, a failure in it may have been retried since, with no trace here."""

from datetime import timedelta

from agents.access.actor import Actor
from agents.access.models import AuditEntry
from agents.execution.models import Attempt, Operation
from agents.execution.operations.changing import changing
from agents.execution.vocabulary import FINISHED, Outcome

ACTION = "workspace.restore"


def spend_permits() -> int:
    """Each becomes an attempt that nobody heard from, for a check or an operator to settle."""
    permitted = Operation.objects.filter(retry_allowed=True, workspace__erasure_id=None)
    usable = list(permitted.exclude(task__status__in=FINISHED).values_list("workspace_id", "id"))
    for workspace_id, operation_id in usable:
        with changing(Actor.system(workspace_id), operation_id) as change:
            change.operation.attempt_count += 1
            change.add(
                Attempt,
                number=change.operation.attempt_count,
                outcome=Outcome.UNKNOWN,
                lapsed=True,
                started_at=change.now,
                last_heard_at=change.now,
                lease=timedelta(),
                lease_ends_at=change.now,
            )
            change.become(Outcome.UNKNOWN)
            change.log("restore")
    return len(usable)


def is_from_backup(operation: Operation) -> bool:
    """Whether its outcome is older than a restore."""
    restores = AuditEntry.objects.filter(target_id=operation.workspace_id, action=ACTION)
    return restores.filter(at__gt=operation.outcome_at).exists()
