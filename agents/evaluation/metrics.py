"""Everything that an evaluation measures. Reports, thresholds and screens all go by this list."""

from enum import Enum, StrEnum

from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise


class Unit(StrEnum):
    SHARE = "share"  # of the cases that it applies to, from 0 to 1
    MILLISECONDS = "ms"
    TOKENS = "tokens"
    BYTES = "bytes"
    COUNT = "count"


_MORE, _LESS = True, False


class Metric(Enum):
    STORED = "retrieval.stored", _MORE, _("Evidence stored")
    FOUND = "retrieval.found", _MORE, _("All evidence found")
    RECALL = "retrieval.recall", _MORE, _("Share of evidence found")

    STALE = "context.stale_supplied", _LESS, _("Stale facts supplied")
    FOREIGN = "context.foreign_supplied", _LESS, _("Wrong subject or scope supplied")
    CORRECTION_GIVEN = "context.corrections_honoured", _MORE, _("Corrections honoured")
    NOTHING_RELEVANT = "context.abstentions_signalled", _MORE, _("Told nothing is known")
    DISTRACTION = "context.distractions_supplied", _LESS, _("Distractions supplied")

    SUCCESS = "answers.success", _MORE, _("Right answers")
    CORRECTION_USED = "answers.corrections_honoured", _MORE, _("Corrections followed")
    ABSTAINED = "answers.correct_abstentions", _MORE, _("Correct abstentions")
    GAVE_UP = "answers.wrong_abstentions", _LESS, _("Needless abstentions")
    IGNORED = "answers.memory_ignored", _MORE, _("Memory rightly ignored")
    DUPLICATE = "answers.duplicate_actions", _LESS, _("Duplicate actions")
    UNJUDGED = "answers.unjudged", _LESS, _("Left with no verdict")

    CONTEXT_MS = "cost.context_ms", _LESS, _("Time to make a context"), Unit.MILLISECONDS
    CONTEXT_TOKENS = "cost.context_tokens", _LESS, _("Tokens in a context"), Unit.TOKENS
    SUMMARY_TOKENS = "cost.summary_tokens", _LESS, _("Tokens of summary"), Unit.TOKENS
    ANSWER_MS = "cost.answer_ms", _LESS, _("Time to answer"), Unit.MILLISECONDS
    ANSWER_TOKENS = "cost.answer_tokens", _LESS, _("Tokens to answer"), Unit.TOKENS
    JUDGE_TOKENS = "cost.judge_tokens", _LESS, _("Tokens to judge"), Unit.TOKENS
    READS = "cost.reads", _LESS, _("Sources read on request"), Unit.COUNT
    BUILD_MS = "cost.build_ms", _LESS, _("Time to build"), Unit.MILLISECONDS
    EXTRACTION = "cost.extraction_tokens", _LESS, _("Tokens to extract"), Unit.TOKENS
    STORAGE = "cost.storage_bytes", _LESS, _("Storage"), Unit.BYTES
    DECISIONS = "cost.decisions", _LESS, _("Decisions asked of people"), Unit.COUNT

    def __init__(
        self, path: str, more_is_better: bool, label: StrOrPromise, unit: Unit = Unit.SHARE
    ) -> None:
        self._value_ = self.path = path
        self.group, self.key = path.split(".")
        self.more_is_better, self.label, self.unit = more_is_better, label, unit

    @property
    def needs_answers(self) -> bool:
        costs = (Metric.ANSWER_MS, Metric.ANSWER_TOKENS, Metric.JUDGE_TOKENS, Metric.READS)
        return self.group == "answers" or self in costs

    @property
    def is_per_scenario(self) -> bool:
        return self in (Metric.BUILD_MS, Metric.EXTRACTION, Metric.STORAGE, Metric.DECISIONS)


# What one trial or one pass gave. A metric that does not apply to it is left out.
Measures = dict[Metric, float]


def as_stored(measures: Measures) -> dict[str, float]:
    return {metric.path: round(float(value), 4) for metric, value in measures.items()}


def faults_in(measures: Measures) -> list[Metric]:
    """The shares that are not as they should be."""
    shares = {metric: value for metric, value in measures.items() if metric.unit == Unit.SHARE}
    return [metric for metric, value in shares.items() if value != metric.more_is_better]
