"""Sums up the finished passes of an evaluation, arm by arm.

A case counts once, with the mean of its repeats. So repeats steady a figure, and never narrow its
interval as if they were more cases.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from statistics import fmean
from typing import Any

from agents.evaluation import intervals
from agents.evaluation.metrics import Metric, Unit
from agents.evaluation.models import Evaluation, Pass, Trial
from agents.evaluation.vocabulary import Arm, Miss

MEASURED, NOT_MEASURED, NO_CASES = "measured", "not_measured", "no_cases"
HEADLINES = (Metric.FOUND, Metric.RECALL, Metric.SUCCESS)


@dataclass(frozen=True)
class Estimate:
    status: str
    n: int = 0  # cases or, for what building costs, scenarios
    value: float | None = None
    low: float | None = None
    high: float | None = None
    min: float | None = None  # with `max`: of the repeats' means, if there were several
    max: float | None = None
    p95: float | None = None  # for a cost: of single observations


@dataclass(frozen=True)
class _Observation:
    unit: str  # a case, or a scenario
    repeat: int
    measures: dict[str, float]
    category: str = ""
    miss: str = ""


@dataclass
class _Tally:
    has_answers: bool
    seen: list[_Observation] = field(default_factory=list)

    def by_unit(self, metric: Metric) -> dict[str, float]:
        return _means((one.unit, one.measures[metric.path]) for one in self._having(metric))

    def estimate(self, metric: Metric) -> Estimate:
        if not (values := list(self.by_unit(metric).values())):
            return self._absent(metric)
        having = self._having(metric)
        repeats = _means((str(one.repeat), one.measures[metric.path]) for one in having).values()
        more = {"min": min(repeats), "max": max(repeats)} if len(repeats) > 1 else {}
        if metric.unit == Unit.SHARE:
            return _measured(len(values), intervals.of_share(values), **more)
        single = sorted(one.measures[metric.path] for one in having)
        p95 = single[math.ceil(0.95 * len(single)) - 1]
        return _measured(len(values), intervals.of_amount(values), p95=p95, **more)

    def gain_over(self, other: "_Tally", metric: Metric) -> Estimate:
        ours, theirs = self.by_unit(metric), other.by_unit(metric)
        if differences := [value - theirs[unit] for unit, value in ours.items() if unit in theirs]:
            return _measured(len(differences), intervals.of_gain(differences))
        return self._absent(metric)

    def misses(self) -> dict[str, int | None]:
        counts = Counter(one.miss for one in self.seen)
        unknown = {} if self.has_answers else {Miss.MISAPPLIED.value: None}
        return {**{miss: counts[miss] for miss in Miss.values}, **unknown}

    def by_category(self) -> dict[str, "_Tally"]:
        parts: dict[str, _Tally] = defaultdict(lambda: _Tally(self.has_answers))
        for one in self.seen:
            if one.category:
                parts[one.category].seen.append(one)
        return dict(sorted(parts.items()))

    def _having(self, metric: Metric) -> list[_Observation]:
        return [one for one in self.seen if metric.path in one.measures]

    def _absent(self, metric: Metric) -> Estimate:
        return Estimate(NOT_MEASURED if metric.needs_answers and not self.has_answers else NO_CASES)


def arms_of(evaluation: Evaluation) -> dict[str, Any]:
    """For each arm: a metric's group, and in it the metric's `Estimate` under its key.

    Beside the groups are `misses`, and for the `HEADLINES` their `gain` over the baseline and
    their `categories`.
    """
    tallies = _tallies(evaluation)
    baseline = tallies.get(Arm.BASELINE, _Tally(evaluation.has_answers))
    arms: dict[str, Any] = {}
    for arm, tally in tallies.items():
        told = arms[arm] = {metric.group: dict[str, Any]() for metric in Metric}
        for metric in Metric:
            told[metric.group][metric.key] = asdict(tally.estimate(metric))
        other = _Tally(tally.has_answers) if tally is baseline else baseline
        told["misses"] = tally.misses()
        told["gain"] = {m.key: asdict(tally.gain_over(other, m)) for m in HEADLINES}
        told["categories"] = {
            name: {m.key: asdict(part.estimate(m)) for m in HEADLINES}
            for name, part in tally.by_category().items()
        }
    return arms


def _tallies(evaluation: Evaluation) -> dict[str, _Tally]:
    tallies = {arm.value: _Tally(evaluation.has_answers) for arm in evaluation.chosen.chosen_arms}
    passes = Pass.objects.filter(
        script__evaluation=evaluation, script__erasure_id=None, scratch_id=None
    )
    for script_id, repeat, by_arm in passes.values_list("script", "repeat", "measures"):
        for arm, measures in by_arm.items():
            tallies[arm].seen.append(_Observation(str(script_id), repeat, measures))
    trials = Trial.objects.filter(evaluation=evaluation, within__in=passes)
    columns = ("arm", "case", "within__repeat", "measures", "category", "miss")
    for arm, *seen in trials.values_list(*columns):
        tallies[arm].seen.append(_Observation(*seen))
    return tallies


def _means(pairs: Iterable[tuple[str, float]]) -> dict[str, float]:
    grouped = defaultdict(list)
    for name, value in pairs:
        grouped[name].append(value)
    return {name: fmean(values) for name, values in grouped.items()}


def _measured(n: int, interval: intervals.Interval, **more: float) -> Estimate:
    numbers = (asdict(interval) | more).items()
    return Estimate(MEASURED, n, **{name: round(x, 6) for name, x in numbers if x is not None})
