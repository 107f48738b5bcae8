"""Where an evaluation and its trials can be seen."""

from django.conf import settings

from agents.evaluation.models import Evaluation, Trial


def page_of(evaluation: Evaluation) -> str:
    """It names the workspace, since whoever follows it may have another one open."""
    return f"{settings.PUBLIC_URL}/evaluations/{evaluation.id}/?workspace={evaluation.workspace_id}"


def page_of_trial(trial: Trial) -> str:
    return f"{settings.PUBLIC_URL}/{_path_of(trial)}?workspace={trial.within.script.workspace_id}"


def route_of_trial(trial: Trial) -> str:
    return f"{settings.PUBLIC_URL}/api/v1/{_path_of(trial)}"


def _path_of(trial: Trial) -> str:
    return f"evaluations/{trial.evaluation_id}/trials/{trial.id}/"
