from datetime import datetime
from typing import Any, Literal

from memoryadmin_client.models._base import Model, Party
from memoryadmin_client.models._contexts import (
    ContextOrigin,
    ContextSection,
    DroppedItem,
    IncludedItem,
)

Arm = Literal["baseline", "summary", "memory", "oracle"] | str
EvaluationStatus = Literal["queued", "running", "done", "failed", "cancelled"] | str
Miss = Literal["not_stored", "not_found", "misapplied"] | str


class NamedSuite(Model):
    name: str
    title: str


class EvaluationMetric(Model):
    path: str
    """Where an arm has it in a report, such as `retrieval.found`."""
    title: str
    unit: Literal["share", "ms", "tokens", "bytes", "count"] | str
    more_is_better: bool
    needs_answers: bool


class EvaluationCatalogue(Model):
    suites: list[NamedSuite]
    metrics: list[EvaluationMetric]


class EvaluatedSuite(Model):
    name: str
    format: str
    digest: str
    """The same for runs of the same scenarios."""
    notice: str | None
    scenarios: int
    cases: int


class EvaluationOptions(Model):
    arms: list[Arm]
    budget_tokens: int
    max_turns: int | None
    limit: int
    rerank: bool
    answer: bool
    repeats: int
    first: int | None


class EvaluationSetup(Model):
    version: str
    embedder: str | None
    """None: it searched by words alone."""
    embedder_space: int | None
    reranker: str | None
    llm: str | None
    needs_approval: list[str]


class Evaluation(Model):
    id: str
    status: EvaluationStatus
    progress: float
    """From 0 to 1."""
    error: str | None
    suite: EvaluatedSuite
    options: EvaluationOptions
    setup: EvaluationSetup | None
    """None until it has begun."""
    answered: bool
    """Whether an LLM answers."""
    actor: Party
    created_at: datetime
    finished_at: datetime | None
    page_url: str


class Estimate(Model):
    """A mean with its 95% confidence interval. Its numbers are None unless it was measured."""

    status: Literal["measured", "not_measured", "no_cases"] | str
    n: int
    value: float | None
    low: float | None
    high: float | None
    min: float | None
    """With `max`, the range of the repeats' means."""
    max: float | None
    p95: float | None


class MissCounts(Model):
    not_stored: int
    not_found: int
    misapplied: int | None
    """None: not measured."""


class ArmFigures(Model):
    retrieval: dict[str, Estimate]
    context: dict[str, Estimate]
    answers: dict[str, Estimate]
    cost: dict[str, Estimate]
    misses: MissCounts
    gain: dict[str, Estimate]
    """Over the baseline, paired by case."""
    categories: dict[str, dict[str, Estimate]]


class EvaluationCaveat(Model):
    code: Literal["unfinished", "no_embedder", "no_llm", "no_answers"] | str
    detail: str


class EvaluationMishap(Model):
    scenario: str
    repeat: int
    step: int
    code: Literal["refused", "no_match", "job_failed", "no_context"] | str
    detail: str | None


class TrialEvidence(Model):
    words: str | None
    """That had to be shown. None: the whole message."""
    thread_id: str | None
    message_id: str | None
    quote: str | None
    stored: bool
    found: bool


class TrialRead(Model):
    address: str
    is_given: bool


class TrialReply(Model):
    text: str
    abstained: bool
    acted: bool
    is_right: bool | None
    """None: there is no verdict, and `reason` says why."""
    judged_by: Literal["code", "llm"] | str | None
    reason: str
    reads: list[TrialRead]


class ListedTrial(Model):
    """One case, put to one arm."""

    id: str
    scenario: str
    case: str
    repeat: int
    arm: Arm
    category: str | None
    question: str
    miss: Miss | None
    """The first stage that failed."""
    faults: list[str]
    """The metrics that went wrong."""
    measures: dict[str, float]
    expected: dict[str, Any]
    evidence: list[TrialEvidence]
    reply: TrialReply | None
    url: str
    page_url: str


class TrialContext(Model):
    problem: str | None
    """Why none could be made. The rest is then empty."""
    messages: list[dict[str, Any]]
    origins: list[ContextOrigin]
    sections: list[ContextSection]
    included: list[IncludedItem]
    dropped: list[DroppedItem]
    more_dropped: bool
    tokens: int


class Trial(ListedTrial):
    context: TrialContext


class EvaluationReport(Evaluation):
    report_version: int
    caveats: list[EvaluationCaveat]
    arms: dict[str, ArmFigures]
    mishaps: list[EvaluationMishap]
    faulty_trials: list[ListedTrial]
    more_faulty_trials: bool
