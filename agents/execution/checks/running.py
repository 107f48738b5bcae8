"""Running an operation's check: at once when it becomes unknown, and then ever less often."""

from contextlib import suppress
from datetime import datetime, timedelta
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, OuterRef
from django.db.models.functions import Now
from django.utils.translation import gettext as _

from agents.access import audit
from agents.access.actor import Actor
from agents.access.roles import Right
from agents.core import limits
from agents.core.errors import Conflict, Erased
from agents.execution.checks.asking import Look, ask
from agents.execution.checks.configuring import check_for
from agents.execution.models import Check, Operation
from agents.execution.operations import receipts
from agents.execution.operations.changing import CHECK_JOB, Change, changing, database_time
from agents.execution.vocabulary import CHECK_SOURCE, IN_DOUBT, Found, Outcome
from agents.jobs.kinds import Progress
from agents.jobs.models import UNFINISHED, Job, Status
from agents.jobs.queue import enqueue

# The pauses between checks, about a day in all. After the last, only "Check now" asks again.
BACKOFF = [timedelta(seconds=seconds) for seconds in (5, 15, 60, 300, 900, *[3600] * 24)]
_SWEEP_SIZE = 200


def check_now(actor: Actor, operation_id: UUID) -> Operation:
    actor.require(Right.OPERATE)
    with changing(actor, operation_id) as change:
        operation = change.operation
        if operation.outcome not in IN_DOUBT or change.live_attempt:
            detail = _("Only an operation in doubt, with no attempt under way, can be checked.")
            raise Conflict(detail, code="not_in_doubt")
        if check_for(operation) is None:
            detail = _("This action has no check. An admin can add one in Settings.")
            raise Conflict(detail, code="no_check")
        operation.next_check_at = change.now
        operation.save(update_fields=["next_check_at"])
        enqueue(actor.workspace_id, CHECK_JOB, operation.id)
        audit.log(actor, "operation.check", operation.id, operation.subject_id)
    return operation


def queue_due() -> None:
    # A job that has failed waits in the Inbox. Another would only join it there.
    has_job = Job.objects.filter(
        kind=CHECK_JOB, target_id=OuterRef("id"), status__in=[*UNFINISHED, Status.FAILED]
    )
    due = Operation.objects.filter(~Exists(has_job), next_check_at__lte=Now())
    rows = due.order_by("next_check_at").values_list("workspace_id", "id")[:_SWEEP_SIZE]
    for workspace_id, operation_id in rows:
        with transaction.atomic():
            enqueue(workspace_id, CHECK_JOB, operation_id)


def run(workspace_id: UUID, operation_id: UUID) -> Progress:
    due = Operation.objects.filter(id=operation_id, next_check_at__lte=Now())
    operation = due.first()
    if operation is None:
        return Progress.DONE
    check = check_for(operation)
    if check is None:
        due.update(next_check_at=None)
        return Progress.DONE
    looked_at = database_time()
    values = {"operation_id": operation.name, "arguments": operation.arguments}
    [look] = ask([(check, values)], within=limits.OUTBOUND_TIME)
    with suppress(Erased), changing(Actor.system(workspace_id), operation_id) as change:
        in_flight_until = _weigh(change, operation.attempt_count, check, look, looked_at)
        if change.operation.next_check_at == operation.next_check_at:  # Nobody has asked anew.
            _plan_next(change, in_flight_until, looked_at)
    return Progress.DONE


def _weigh(
    change: Change, number: int, check: Check, look: Look, looked_at: datetime
) -> datetime | None:
    """Weighs the look against the attempt that it began at, and gives `in_flight_until`."""
    attempt = change.attempts[number - 1]
    if look.result == Found.NOT_FOUND:
        window = check.in_flight_seconds
        return receipts.weigh_absence(
            change, attempt, looked_at, window, look.status
        ).in_flight_until
    was_unknown = change.operation.outcome == Outcome.UNKNOWN
    if look.result == Found.FOUND:
        receipts.weigh(change, attempt, Outcome.SUCCEEDED, look.body, CHECK_SOURCE)
    settled = was_unknown and change.operation.outcome == Outcome.SUCCEEDED
    receipts.note_finding(
        change, attempt, look.result, error=look.error, status=look.status, settled=settled
    )
    return None


def _plan_next(change: Change, in_flight_until: datetime | None, looked_at: datetime) -> None:
    operation = change.operation
    times = [change.now + pause for pause in BACKOFF[operation.check_count :][:1]]
    if in_flight_until and in_flight_until > looked_at:
        times.append(in_flight_until)  # the first moment when finding nothing means something
    is_unknown = operation.outcome == Outcome.UNKNOWN
    operation.next_check_at = min(times, default=None) if is_unknown else None
    operation.check_count += 1
    operation.save(update_fields=["next_check_at", "check_count"])
