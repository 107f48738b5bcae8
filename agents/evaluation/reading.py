"""Reading evaluations and their trials."""

from dataclasses import dataclass
from uuid import UUID

from django.db.models import QuerySet

from agents.access.actor import Actor
from agents.access.roles import Right
from agents.core.errors import NotFound
from agents.evaluation.models import Evaluation, Pass, Trial

ANY = "any"


@dataclass(frozen=True)
class Noted:
    scenario: str
    repeat: int
    step: int  # from 1
    code: str  # a `Mishap`
    detail: str


def list_evaluations(actor: Actor) -> QuerySet[Evaluation]:
    actor.require(Right.OVERSEE)
    return Evaluation.objects.filter(workspace_id=actor.workspace_id).order_by("-id")


def get_evaluation(actor: Actor, evaluation_id: UUID) -> Evaluation:
    if evaluation := list_evaluations(actor).filter(id=evaluation_id).first():
        return evaluation
    raise NotFound


def list_trials(
    actor: Actor,
    evaluation_id: UUID,
    *,
    arm: str = "",
    miss: str = "",
    fault: str = "",
    category: str | None = None,
    case: str = "",
    with_contexts: bool = False,
) -> QuerySet[Trial]:
    """In the order of asking. `miss` and `fault` may be `ANY`."""
    evaluation = get_evaluation(actor, evaluation_id)
    trials = Trial.objects.filter(evaluation=evaluation, within__script__erasure_id=None)
    exact = {"arm": arm, "case": case, "miss": "" if miss == ANY else miss}
    trials = trials.filter(**{name: value for name, value in exact.items() if value})
    if miss == ANY:
        trials = trials.exclude(miss="")
    if fault:
        trials = (
            trials.exclude(faults=[]) if fault == ANY else trials.filter(faults__contains=[fault])
        )
    if category is not None:
        trials = trials.filter(category=category)
    trials = trials.select_related("within__script").defer("within__script__body").order_by("id")
    return trials if with_contexts else trials.defer("context")


def get_trial(actor: Actor, evaluation_id: UUID, trial_id: UUID) -> Trial:
    trials = list_trials(actor, evaluation_id, with_contexts=True)
    if trial := trials.filter(id=trial_id).first():
        return trial
    raise NotFound


def mishaps_of(evaluation: Evaluation) -> list[Noted]:
    passes = Pass.objects.filter(script__evaluation=evaluation, script__erasure_id=None)
    rows = (
        passes.exclude(mishaps=[]).order_by("id").values_list("script__name", "repeat", "mishaps")
    )
    return [Noted(name, repeat, **mishap) for name, repeat, noted in rows for mishap in noted]
