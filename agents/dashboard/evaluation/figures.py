"""Charts and tables of metrics. A series is one arm of one run, so both can be compared."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from django.urls import reverse
from django.utils.translation import gettext as _
from django_stubs_ext import StrOrPromise

from agents.dashboard.bars import WIDTH
from agents.dashboard.evaluation import meanings
from agents.dashboard.evaluation.numbers import written
from agents.evaluation.metrics import Metric, Unit
from agents.evaluation.models import Evaluation
from agents.evaluation.summing import MEASURED, NO_CASES, NOT_MEASURED, Estimate
from agents.evaluation.vocabulary import Arm, Miss


@dataclass(frozen=True)
class Series:
    run: Evaluation  # that has ended
    arm: Arm
    label: StrOrPromise
    tint: str

    @property
    def results(self) -> dict[str, Any]:
        return dict(self.run.arms[self.arm])

    def estimate(self, metric: Metric, category: str = "") -> Estimate:
        group = (
            self.results["categories"].get(category, {}) if category else self.results[metric.group]
        )
        return Estimate(**group.get(metric.key, {"status": NO_CASES}))

    def trials_url(self, **filters: str) -> str:
        query = {"arm": self.arm.value} | {name: value for name, value in filters.items() if value}
        return reverse("evaluation-trials", args=[self.run.id], query=query)


@dataclass(frozen=True)
class Figure:
    series: Series
    metric: Metric
    estimate: Estimate
    scale: float  # the value at the end of its bar
    category: str

    @property
    def is_measured(self) -> bool:
        return self.estimate.status == MEASURED

    @property
    def text(self) -> str:
        """The value, or why there is none."""
        if self.estimate.status == NOT_MEASURED:
            return why_unanswered(self.series.run)
        return self._written(self.estimate.value) or _("No case applies")

    @property
    def interval(self) -> str:
        return self._range(self.estimate.low, self.estimate.high)

    @property
    def over_repeats(self) -> str:
        return self._range(self.estimate.min, self.estimate.max)

    @property
    def p95(self) -> str:
        return self._written(self.estimate.p95 or None)

    @property
    def bar(self) -> dict[str, int]:
        ends = {name: getattr(self.estimate, name) for name in ("value", "low", "high")}
        return {name: round(WIDTH * x / self.scale) for name, x in ends.items() if x is not None}

    @property
    def faults_url(self) -> str:
        """The trials that kept a share from being perfect, if there are any."""
        is_share = self.is_measured and self.metric.unit == Unit.SHARE
        if not is_share or self.estimate.value == self.metric.more_is_better:
            return ""
        return self.series.trials_url(fault=self.metric.path, category=self.category)

    def _written(self, value: float | None) -> str:
        return "" if value is None else written(value, self.metric.unit)

    def _range(self, low: float | None, high: float | None) -> str:
        return "" if low == high else f"{self._written(low)} – {self._written(high)}"


@dataclass(frozen=True)
class Row:
    """One metric for each series: a chart, or a row of a table."""

    metric: Metric
    figures: list[Figure]
    category: str = ""

    @property
    def label(self) -> StrOrPromise:
        return self.category or self.metric.label

    @property
    def meaning(self) -> StrOrPromise:
        if self.metric.unit == Unit.SHARE:
            return meanings.METRICS.get(self.metric, "")
        return _("For each scenario") if self.metric.is_per_scenario else _("For each question")

    @property
    def absence(self) -> str:
        """Why no series has a figure, if that is so and for one reason."""
        return _shared("" if figure.is_measured else figure.text for figure in self.figures)

    @property
    def count(self) -> int:
        """Of the cases or scenarios behind it. 0 if the series differ in that."""
        counts = {figure.estimate.n for figure in self.figures if figure.is_measured}
        return counts.pop() if len(counts) == 1 else 0


@dataclass(frozen=True)
class Table:
    every_row: list[Row]

    @property
    def rows(self) -> list[Row]:
        return [row for row in self.every_row if not row.absence]

    @property
    def absent(self) -> dict[str, list[Row]]:
        """The rows that have no figure, by the reason."""
        grouped: dict[str, list[Row]] = {}
        for row in self.every_row:
            if row.absence:
                grouped.setdefault(row.absence, []).append(row)
        return grouped


@dataclass(frozen=True)
class Missed:
    series: Series
    miss: Miss

    @property
    def count(self) -> int | None:
        count: int | None = self.series.results["misses"][self.miss]
        return count

    @property
    def url(self) -> str:
        return self.series.trials_url(miss=self.miss.value)

    @property
    def absence(self) -> str:
        return why_unanswered(self.series.run) if self.count is None else ""


@dataclass(frozen=True)
class Misses:
    """One class of miss, for each series."""

    miss: Miss
    cells: list[Missed]

    @property
    def meaning(self) -> StrOrPromise:
        return meanings.MISSES[self.miss]

    @property
    def absence(self) -> str:
        return _shared(cell.absence for cell in self.cells)


@dataclass(frozen=True)
class Board:
    """Everything that is drawn for some series."""

    series: Sequence[Series]

    @property
    def has_repeats(self) -> bool:
        return any(one.run.chosen.repeats > 1 for one in self.series)

    @property
    def headlines(self) -> list[Row]:
        return self._rows([Metric.FOUND, Metric.SUCCESS])

    @property
    def misses(self) -> list[Misses]:
        return [Misses(miss, [Missed(one, miss) for one in self.series]) for miss in Miss]

    @property
    def of_contexts(self) -> Table:
        return Table(self._rows(m for m in Metric if m.unit == Unit.SHARE and not m.needs_answers))

    @property
    def of_answers(self) -> Table:
        return Table(self._rows(m for m in Metric if m.unit == Unit.SHARE and m.needs_answers))

    @property
    def by_category(self) -> list[tuple[Metric, Table]]:
        names = sorted({name for one in self.series for name in one.results["categories"]})
        measured = [row.metric for row in self.headlines if not row.absence]
        return [(m, Table([self.row(m, name) for name in names])) for m in measured if names]

    @property
    def main_costs(self) -> list[Row]:
        return self._rows([Metric.CONTEXT_TOKENS, Metric.CONTEXT_MS])

    @property
    def costs(self) -> Table:
        return Table(self._rows(metric for metric in Metric if metric.unit != Unit.SHARE))

    def _rows(self, metrics: Iterable[Metric]) -> list[Row]:
        return [self.row(metric) for metric in metrics]

    def row(self, metric: Metric, category: str = "") -> Row:
        estimates = [(one, one.estimate(metric, category)) for one in self.series]
        most = max(estimate.high or estimate.value or 0 for _one, estimate in estimates)
        scale = 1 if metric.unit == Unit.SHARE else most or 1
        figures = [Figure(one, metric, estimate, scale, category) for one, estimate in estimates]
        return Row(metric, figures, category)


def series_of(run: Evaluation) -> dict[Arm, Series]:
    return {arm: Series(run, arm, arm.label, arm.value) for arm in run.chosen.chosen_arms}


def why_unanswered(run: Evaluation) -> str:
    if not run.setup:
        return _("Not measured: the run never began")
    if run.setup["llm"]:
        return _("Not measured: answers were turned off")
    return _("Not measured: no LLM was set")


def _shared(reasons: Iterable[str]) -> str:
    first, *others = set(reasons)
    return "" if others else first
