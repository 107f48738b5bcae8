"""An evaluation's report, as the command writes it and the API gives it."""

from typing import Any

from agents.access.actor import Actor
from agents.core import limits
from agents.evaluation import reading, shapes, summing
from agents.evaluation.caveats import caveats_of
from agents.evaluation.models import Evaluation, Trial

VERSION = 1  # Raise it if a field is renamed, is removed or changes its meaning.


def report_of(evaluation: Evaluation, *, with_contexts: bool = False) -> dict[str, Any]:
    """Ready for JSON. It checks no rights: get the evaluation through `reading`."""
    trials, has_more = _faulty_trials(evaluation, with_contexts)
    findings = {
        "caveats": caveats_of(evaluation),
        "arms": evaluation.arms or summing.arms_of(evaluation),
        "mishaps": reading.mishaps_of(evaluation),
    }
    shape = shapes.Trial if with_contexts else shapes.ListedTrial
    return {
        "report_version": VERSION,
        **shapes.Evaluation(evaluation).data,
        **shapes.EvaluationFindings(findings).data,
        "faulty_trials": list(shape(trials, many=True).data),
        "more_faulty_trials": has_more,
    }


def _faulty_trials(evaluation: Evaluation, with_contexts: bool) -> tuple[list[Trial], bool]:
    """The limit is for each arm, so the baseline's many misses never crowd out the others'."""
    reader = Actor.command_line(evaluation.workspace_id)
    faulty = reading.list_trials(
        reader, evaluation.id, fault=reading.ANY, with_contexts=with_contexts
    )
    faulty = faulty.filter(within__scratch_id=None)  # as in the figures
    most = limits.EVALUATION_REPORT_TRIALS
    by_arm = [list(faulty.filter(arm=arm)[: most + 1]) for arm in evaluation.chosen.chosen_arms]
    listed = [trial for trials in by_arm for trial in trials[:most]]
    return listed, any(len(trials) > most for trials in by_arm)
