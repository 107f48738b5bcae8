"""What the person who starts an evaluation chooses. All arms get the same."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.utils.translation import gettext as _

from agents.core import limits
from agents.core.errors import Invalid
from agents.evaluation.vocabulary import Arm

RANGES = {
    "budget_tokens": (limits.EVALUATION_TOKENS_MIN, limits.EVALUATION_TOKENS_MAX),
    "max_turns": (0, limits.CONTEXT_MESSAGES_READ),
    "limit": (1, limits.SEARCH_RESULTS_MAX),
    "repeats": (1, limits.EVALUATION_REPEATS),
    "first": (1, limits.EVALUATION_SCENARIOS),
}


@dataclass(frozen=True, kw_only=True)
class Options:
    arms: Sequence[str] = tuple(Arm.values)
    budget_tokens: int = limits.EVALUATION_TOKENS
    max_turns: int | None = None
    limit: int = 10  # of recalled items
    rerank: bool = False
    answer: bool = True  # if an LLM is set
    repeats: int = 1  # Each builds the memory anew.
    first: int | None = None  # so many of the suite's scenarios

    def check(self) -> None:
        if not self.arms or not set(self.arms) <= set(Arm.values):
            detail = _("Choose at least one of: %(names)s.") % {"names": ", ".join(Arm.values)}
            raise Invalid(detail, field="arms")
        for name, (least, most) in RANGES.items():
            if (value := getattr(self, name)) is not None and not least <= value <= most:
                detail = _("Give a number from %(least)d to %(most)d.")
                raise Invalid(detail % {"least": least, "most": most}, field=name)

    @property
    def chosen_arms(self) -> list[Arm]:
        return [arm for arm in Arm if arm in self.arms]
