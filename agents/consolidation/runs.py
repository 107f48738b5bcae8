"""Beginning and ending runs. A running run is its subject's lease, so that no two overlap."""

from collections import Counter
from collections.abc import Sequence
from datetime import timedelta
from typing import Any
from uuid import UUID

from django.db import IntegrityError, transaction
from django.db.models import QuerySet
from django.utils import timezone

from agents.access import locks
from agents.consolidation.models import Decision, Run
from agents.consolidation.vocabulary import Outcome, RunStatus, Stage, Trigger
from agents.core.ids import new_id
from agents.jobs.runner import LEASE, WORKER_LOST
from agents.memory import reconcile
from agents.memory.models import Dispute, Record
from agents.memory.vocabulary import Standing
from agents.threads.models import Thread

_SPENT = ("model", "fallback", "input_tokens", "output_tokens", "cost")


class Busy(Exception):
    """Another run has the subject."""


class Overtaken(Exception):
    """The run was presumed dead, or its thread was erased or given to another subject."""


@transaction.atomic
def begin(thread: Thread, trigger: Trigger, *, waits: timedelta) -> Run:
    locks.join_writers(thread.workspace_id)
    if not Thread.objects.filter(id=thread.id, subject=thread.subject_id).exists():
        raise Overtaken
    fail_lost(Run.objects.filter(subject=thread.subject_id))
    try:
        return Run.objects.create(
            workspace_id=thread.workspace_id,
            subject_id=thread.subject_id,
            thread=thread,
            trigger=trigger,
            stage=Stage.CAPTURE,
            lease_until=timezone.now() + LEASE + waits,
        )
    except IntegrityError:
        raise Busy from None


def hold(run: Run) -> None:
    """Call it in the transaction that writes the run's results. Nobody can then take over."""
    if not _still_running(run).select_for_update(no_key=True).values_list("id"):
        raise Overtaken


def succeed(run: Run, decisions: Sequence[Decision]) -> None:
    for decision in decisions:
        decision.id = new_id()  # They are listed by id, and were not made in this order.
    Decision.objects.bulk_create(decisions)
    counts = Counter(decision.outcome for decision in decisions)
    _end(run, status=RunStatus.SUCCEEDED, stage=Stage.INDEX, counts=dict(counts))


def fail(run: Run, error: str) -> None:
    _end(run, status=RunStatus.FAILED, stage=run.stage, error=error[:200])


def drop(run: Run) -> None:
    """For a run that found nothing to read."""
    Run.objects.filter(id=run.id).delete()


def fail_lost(runs: QuerySet[Run]) -> None:
    fail_running(runs.filter(lease_until__lte=timezone.now()), WORKER_LOST)


def fail_running(runs: QuerySet[Run], error: str) -> None:
    running = runs.filter(status=RunStatus.RUNNING)
    running.update(status=RunStatus.FAILED, error=error, finished_at=timezone.now())


def note_derivation(
    workspace_id: UUID,
    subject_id: UUID | None,
    trigger: Trigger,
    results: Sequence[reconcile.Result],
) -> None:
    """Log derived records, in the transaction that wrote them."""
    run = Run.objects.create(
        workspace_id=workspace_id,
        subject_id=subject_id,
        trigger=trigger,
        status=RunStatus.SUCCEEDED,
        stage=Stage.INDEX,
    )
    decisions = Decision.objects.bulk_create(decision_on(run, result) for result in results)
    run.counts, run.finished_at = Counter(d.outcome for d in decisions), timezone.now()
    run.save(update_fields=["counts", "finished_at"])


def decision_on(run: Run, result: reconcile.Result, **place: Any) -> Decision:
    outcome, other_id = _outcome_of(result)
    return Decision(
        workspace_id=run.workspace_id,
        run=run,
        outcome=outcome,
        record=result.record,
        other_id=other_id,
        **place,
    )


def _outcome_of(result: reconcile.Result) -> tuple[Outcome, UUID | None]:
    record = result.record
    if result.outcome == reconcile.Outcome.OVERRULED:
        return Outcome.OVERRULED, None
    if result.outcome == reconcile.Outcome.DISPUTED:
        held = Dispute.objects.filter(challenger=record, closed_at=None).values_list("held_id")
        return Outcome.DISPUTED, next((id for (id,) in held), None)
    if not result.is_new:
        return Outcome.REPEAT, None
    if record.standing == Standing.PROPOSED:
        return Outcome.PROPOSED, None
    if replaced := Record.objects.filter(superseded_by=record.id).only("id").first():
        return Outcome.SUPERSEDED, replaced.id
    if result.questioned:
        return Outcome.DISPUTED, result.questioned[0]
    return Outcome.CREATED, None


def _still_running(run: Run) -> QuerySet[Run]:
    return Run.objects.filter(id=run.id, status=RunStatus.RUNNING)


def _end(run: Run, **fields: Any) -> None:
    kept = {name: getattr(run, name) for name in (*_SPENT, "messages")}
    _still_running(run).update(**kept, **fields, finished_at=timezone.now())
