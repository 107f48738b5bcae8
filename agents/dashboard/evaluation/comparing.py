"""Runs side by side: what differs in how they were run, and which cases changed between them."""

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import fmean
from string import ascii_uppercase
from uuid import UUID

from django.utils.translation import gettext as _

from agents.access.actor import Actor
from agents.core import limits
from agents.core.errors import Invalid, NotFound
from agents.dashboard.evaluation.figures import Board, Series
from agents.dashboard.evaluation.meanings import faults_named
from agents.dashboard.evaluation.numbers import written
from agents.dashboard.evaluation.showing import Shown
from agents.dashboard.evaluation.verdict import Gain
from agents.evaluation import intervals, reading
from agents.evaluation.metrics import Metric, Unit
from agents.evaluation.models import Evaluation
from agents.evaluation.vocabulary import Arm

_Case = tuple[str, str]  # its id and its question, since two suites may use the same ids


@dataclass
class _Outcome:
    """What came of a case, over all the repeats of a run."""

    measures: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    faults: dict[str, UUID] = field(default_factory=dict)  # each with a trial that had it
    trial_id: UUID | None = None


@dataclass(frozen=True)
class Change:
    question: str
    faults: list[str]  # that it lost, or gained
    before_id: UUID | None  # of a trial
    after_id: UUID | None


@dataclass(frozen=True)
class Step:
    """From one run to the next."""

    before: Series
    after: Series
    shared: int  # cases
    metric: Metric
    scores: list[tuple[float, float]]  # of each case that has the metric, before and after
    fixed: list[Change]
    broken: list[Change]

    @property
    def shares(self) -> list[str]:
        return [written(fmean(side), Unit.SHARE) for side in zip(*self.scores, strict=True)]

    @property
    def gain(self) -> Gain:
        found = intervals.of_gain([after - before for before, after in self.scores])
        return Gain(len(self.scores), found.value, found.low or 0, found.high or 0)


@dataclass(frozen=True)
class Comparison:
    arm: Arm
    arms: list[Arm]  # that every run has
    board: Board
    steps: list[Step]

    @property
    def runs(self) -> list[tuple[Series, Shown]]:
        return [(series, Shown(series.run)) for series in self.board.series]

    @property
    def suites_differ(self) -> bool:
        """An erasure blanks the digest."""
        runs = [series.run for series in self.board.series]
        return len({run.suite_digest or (run.suite_name, run.cases) for run in runs}) > 1

    @property
    def has_unfinished(self) -> bool:
        return any(shown.is_cut_short for _series, shown in self.runs)

    @property
    def differences(self) -> dict[str, list[tuple[Series, str]]]:
        each = [(series, shown.conditions) for series, shown in self.runs]
        labels = dict.fromkeys(label for _series, told in each for label in told)
        rows = {x: [(series, told.get(x, "—")) for series, told in each] for x in labels}
        return {x: cells for x, cells in rows.items() if len({text for _, text in cells}) > 1}


def compare(actor: Actor, ids: set[UUID], arm: str) -> Comparison:
    """The oldest run comes first. With no `arm`, it is the memory's if they all have that."""
    runs = _runs(actor, ids)
    arms = [each for each in Arm if all(each in run.chosen.arms for run in runs)]
    if not arms or (arm and arm not in arms):
        raise Invalid(_("Runs can be compared only on an arm that they all have."))
    chosen = Arm(arm) if arm else Arm.MEMORY if Arm.MEMORY in arms else arms[0]
    series = [
        Series(run, chosen, _("Run %(letter)s") % {"letter": letter}, f"run-{letter.lower()}")
        for letter, run in zip(ascii_uppercase, runs, strict=False)
    ]
    outcomes = [(one, _outcomes(actor, one)) for one in series]
    steps = [_step(*before, *after) for before, after in pairwise(outcomes)]
    return Comparison(chosen, arms, Board(series), steps)


def _runs(actor: Actor, ids: set[UUID]) -> list[Evaluation]:
    if not 2 <= len(ids) <= limits.EVALUATIONS_COMPARED:
        detail = _("Choose from 2 to %(most)d runs to compare.")
        raise Invalid(detail % {"most": limits.EVALUATIONS_COMPARED})
    runs = list(reading.list_evaluations(actor).filter(id__in=ids).order_by("id"))
    if len(runs) < len(ids):
        raise NotFound
    if not all(run.arms for run in runs):
        raise Invalid(_("A run can be compared once it has ended."))
    return runs


def _outcomes(actor: Actor, series: Series) -> dict[_Case, _Outcome]:
    trials = reading.list_trials(actor, series.run.id, arm=series.arm)
    outcomes: dict[_Case, _Outcome] = defaultdict(_Outcome)
    columns = trials.values_list("id", "case", "question", "measures", "faults")
    for id, case, question, measures, faults in columns:
        outcome = outcomes[case, question]
        outcome.trial_id = id
        outcome.faults |= dict.fromkeys(faults, id)
        for path, value in measures.items():
            outcome.measures[path].append(value)
    return outcomes


def _step(
    before: Series, old: dict[_Case, _Outcome], after: Series, new: dict[_Case, _Outcome]
) -> Step:
    """Only what both runs measured counts, so setting an LLM neither fixes nor breaks a case."""
    pairs = [(case[1], old[case], new[case]) for case in new if case in old]
    fixed, broken = [], []
    for question, then, now in pairs:
        had = [m for m in Metric if m.path in then.faults and m.path in now.measures]
        has = [m for m in Metric if m.path in now.faults and m.path in then.measures]
        if gone := [metric for metric in had if metric not in has]:
            faulty = then.faults[gone[0].path]
            fixed.append(Change(question, faults_named(gone), faulty, now.trial_id))
        if come := [metric for metric in has if metric not in had]:
            faulty = now.faults[come[0].path]
            broken.append(Change(question, faults_named(come), then.trial_id, faulty))
    metric = Metric.SUCCESS if before.run.has_answers and after.run.has_answers else Metric.FOUND
    scores = [
        (fmean(then.measures[metric.path]), fmean(now.measures[metric.path]))
        for _question, then, now in pairs
        if metric.path in now.measures and metric.path in then.measures
    ]
    return Step(before, after, len(pairs), metric, scores, fixed, broken)
