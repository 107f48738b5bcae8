"""What derivation loses when a task, an operation, an artifact or a message is erased."""

from django.db.models import Q

from agents.consolidation.derive.learning import TASK_REF
from agents.consolidation.models import Lesson, Proposal, SummaryLine
from agents.erasure.registry import Holder, Plan
from agents.execution.models import Artifact, Operation
from agents.memory.loss import Loss
from agents.memory.models import Evidence, Record
from agents.memory.vocabulary import Standing


def lose_lessons(loss: Loss) -> None:
    """A procedure goes with the task whose words it has. A later task was only evidence for it."""
    plan = loss.plan
    parts = [
        id
        for model in (Operation, Artifact)
        for id in model.with_hidden.filter(erasure_id=plan.id).values_list("id", flat=True)
    ]
    lessons = Lesson.objects.filter(workspace_id=plan.actor.workspace_id)
    lost = list(lessons.filter(task__erasure_id=plan.id))
    if parts:
        lost += lessons.filter(parts__overlap=parts, task__erasure_id=None)
    if not lost:
        return
    for lesson in lost:
        drawn = (lesson.episode_id, lesson.procedure_id if lesson.is_first else None)
        loss.doomed.update(id for id in drawn if id)
    seconded = Evidence.objects.filter(
        record__in={lesson.procedure_id for lesson in lost} - loss.doomed - {None},
        ref__in=[f"{TASK_REF}{lesson.task_id}" for lesson in lost],
    )
    plan.touched.update(seconded.values_list("record_id", flat=True))
    plan.counts["quotes"] += seconded.delete()[0]
    lessons.filter(task__in=[lesson.task_id for lesson in lost]).update(
        episode_id=None, procedure_id=None
    )


def _hide(plan: Plan) -> None:
    for column in ("message", "answers"):
        SummaryLine.objects.filter(**{f"{column}__erasure_id": plan.id}).delete()
    _forget_proposals(plan)


def _forget_proposals(plan: Plan) -> None:
    """An idea that only lost its sources may be proposed again. One that was refused may not."""
    refused = Q(id__in=plan.target_ids) | Q(standing=Standing.RETRACTED) | ~Q(ends_at=None)
    orphaned = Record.with_hidden.filter(~refused, erasure_id=plan.id, corrected_at=None)
    Proposal.objects.filter(record_id__in=orphaned.values("id")).delete()


HOLDER = Holder(hide=_hide, models=[], count_labels={})
