"""How each saved case fared when it was last run."""

from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID

from agents.evaluation.models import SavedCase, Trial
from agents.evaluation.vocabulary import Arm


@dataclass(frozen=True)
class Result:
    evaluation_id: UUID
    trial_id: UUID
    has_passed: bool


def latest_of(cases: Sequence[SavedCase]) -> dict[UUID, Result]:
    """In the arm with memory: the others are not told of a correction, or are handed it."""
    source = "within__script__source_id"
    trials = Trial.objects.filter(within__script__source__in=cases, arm=Arm.MEMORY)
    latest = trials.order_by(source, "-id").distinct(source)
    return {
        case_id: Result(evaluation_id, id, has_passed=not (faults or miss))
        for case_id, evaluation_id, id, faults, miss in latest.values_list(
            source, "evaluation", "id", "faults", "miss"
        )
    }
