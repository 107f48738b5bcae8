"""How an evaluation's row moves on, and what is cleared away behind it."""

from uuid import UUID

from django.db import transaction
from django.db.models import Exists, OuterRef
from django.utils import timezone
from django.utils.translation import gettext_noop

from agents.access.models import Workspace
from agents.core import limits
from agents.erasure import purge
from agents.evaluation import summing
from agents.evaluation.models import Evaluation, Pass
from agents.evaluation.vocabulary import ACTIVE, State
from agents.jobs.kinds import Progress
from agents.jobs.models import UNFINISHED, Job, Status
from agents.jobs.queue import enqueue

JOB = "evaluate"
_ABANDONED = gettext_noop("The command that ran it stopped before it finished.")


def queue(evaluation: Evaluation) -> None:
    enqueue(evaluation.workspace_id, JOB, evaluation.id)


def save(evaluation: Evaluation, *fields: str) -> None:
    evaluation.touched_at = timezone.now()
    evaluation.save(update_fields=[*fields, "touched_at"])


def lock_active(evaluation_id: UUID) -> Evaluation | None:
    return Evaluation.objects.select_for_update().filter(id=evaluation_id, state__in=ACTIVE).first()


def end(evaluation: Evaluation, state: State, error: str = "") -> None:
    """Call it with the row locked. A scenario that is half played counts for nothing."""
    Pass.objects.filter(script__evaluation=evaluation).exclude(scratch_id=None).delete()
    evaluation.state, evaluation.error, evaluation.finished_at = state, error, timezone.now()
    evaluation.progress = 1 if state == State.DONE else evaluation.progress
    evaluation.arms = summing.arms_of(evaluation)
    save(evaluation, "state", "error", "finished_at", "progress", "arms")


@transaction.atomic
def end_if_active(evaluation_id: UUID, state: State, error: str = "") -> None:
    if evaluation := lock_active(evaluation_id):
        end(evaluation, state, error)


def drop_stuck_pass(evaluation_id: UUID) -> None:
    """A process that is killed leaves its job claimed, and with no instance nothing frees that."""
    if lock_active(evaluation_id):
        claimed = Job.objects.filter(workspace_id=OuterRef("scratch_id"), status=Status.RUNNING)
        Pass.objects.filter(Exists(claimed), script__evaluation=evaluation_id).delete()


def clear_away(workspace_id: UUID) -> Progress:
    """Removes the workspace's scratch workspaces in which nothing is being played."""
    playing = Pass.objects.filter(scratch_id=OuterRef("id"), script__erasure_id=None)
    idle = Workspace.with_hidden.filter(~Exists(playing), host_id=workspace_id)
    for scratch_id in idle.values_list("id", flat=True):
        if purge.remove_scratch(scratch_id) is Progress.MORE:
            return Progress.MORE
    return Progress.DONE


def tidy() -> None:
    """Ends the runs whose job has failed for good, or whose command has died."""
    long_ago = timezone.now() - limits.EVALUATION_SILENCE
    for evaluation in Evaluation.objects.filter(state__in=ACTIVE):
        jobs = Job.objects.filter(kind=JOB, target_id=evaluation.id)
        if jobs.filter(status__in=UNFINISHED).exists():
            continue
        failed = jobs.filter(status=Status.FAILED).first()
        if failed or evaluation.touched_at < long_ago:
            end_if_active(evaluation.id, State.FAILED, failed.error if failed else _ABANDONED)
            jobs.filter(status=Status.FAILED).delete()  # The run is resumed, and not its job.
    hosts = Workspace.with_hidden.exclude(host_id=None).values_list("host_id", flat=True)
    for host_id in set(filter(None, hosts)):
        clear_away(host_id)
