"""Bounds on a report's figures, such as `memory.retrieval.found=0.8`, for failing a CI job."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from enum import StrEnum
from typing import Any, Literal, Self

from agents.core.errors import Invalid
from agents.evaluation import summing
from agents.evaluation.metrics import Metric, Unit
from agents.evaluation.vocabulary import Arm, Miss, State

Bound = Literal["min", "max"]

_MISSES, _GAIN, _CATEGORIES = "misses", "gain", "categories"
_PARTS = ("value", "low", "high", "p95", "n")  # of an estimate
_HEADLINES = [metric.key for metric in summing.HEADLINES]
_SHARE, _AMOUNT = (0, 1), (0, math.inf)
# By its path in an arm, the least and the most that a figure can be.
_FIGURES: dict[str, tuple[float, float]] = {
    **{metric.path: _SHARE if metric.unit == Unit.SHARE else _AMOUNT for metric in Metric},
    **{f"{_GAIN}.{key}": (-1, 1) for key in _HEADLINES},
    **{f"{_MISSES}.{miss}": _AMOUNT for miss in Miss.values},
}


class Outcome(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    NOT_MEASURED = "not_measured"


@dataclass(frozen=True)
class Result:
    figure: str
    bound: Bound
    limit: float
    value: float | None
    outcome: Outcome
    detail: str


@dataclass(frozen=True)
class Threshold:
    figure: str  # as it was written
    bound: Bound
    limit: float
    keys: tuple[str, ...]  # from the report's `arms` down to the number

    @classmethod
    def parse(cls, bound: Bound, text: str) -> Self:
        figure, equals, number = (part.strip() for part in text.rpartition("="))
        if not equals:
            raise Invalid("Write it as FIGURE=NUMBER, such as memory.retrieval.found=0.8.")
        keys, span = _locate(figure)
        return cls(figure, bound, _number(number, *span), keys)

    @property
    def category(self) -> str | None:
        return self.keys[2] if self.keys[1] == _CATEGORIES else None

    def require_possible(self, arms: Collection[str], categories: Collection[str]) -> None:
        """Refuses one that a run of these arms and categories can't give."""
        needed = [self.keys[0], *([Arm.BASELINE] if self.keys[1] == _GAIN else [])]
        if lacking := [arm for arm in needed if arm not in arms]:
            raise Invalid(f"{self.figure} needs the arm {lacking[0]}, which this run leaves out.")
        if self.category is not None and self.category not in categories:
            hint = _hint(self.category, categories)
            raise Invalid(f"{self.figure}: no case of this run is in that category.{hint}")

    def judge(self, report: Mapping[str, Any]) -> Result:
        holder = report["arms"]
        for key in self.keys[:-1]:
            holder = holder.get(key, {})
        value = holder.get(self.keys[-1])
        if lack := _why_not_measured(report, holder, value):
            return Result(self.figure, self.bound, self.limit, None, Outcome.NOT_MEASURED, lack)
        is_met = value >= self.limit if self.bound == "min" else value <= self.limit
        wanted = f"at {'least' if self.bound == 'min' else 'most'} {self.limit:.10g}"
        detail = f"It is {value:.10g}, and must be {wanted}."
        outcome = Outcome.PASSED if is_met else Outcome.FAILED
        return Result(self.figure, self.bound, self.limit, value, outcome, detail)


def _locate(figure: str) -> tuple[tuple[str, ...], tuple[float, float]]:
    arm, _, path = figure.partition(".")
    if arm not in Arm.values:
        raise Invalid(f"“{figure}” must begin with an arm: {', '.join(Arm.values)}.")
    before, _, last = path.rpartition(".")
    name, part = (before, last) if last in _PARTS else (path, _PARTS[0])
    group, _, key = name.partition(".")
    keys: tuple[str, ...]
    if group == _CATEGORIES:
        category, _, key = key.rpartition(".")  # A category's name may have dots.
        if not category or key not in _HEADLINES:
            form = f"{arm}.{_CATEGORIES}.NAME.{'|'.join(_HEADLINES)}"
            raise Invalid(f"Write a category's figure as {form}.")
        keys, span = (arm, group, category, key, part), _FIGURES[Metric.FOUND.path]
    elif group == _MISSES and path in _FIGURES:
        return (arm, group, key), _AMOUNT
    elif group != _MISSES and name in _FIGURES:
        keys, span = (arm, group, key, part), _FIGURES[name]
    else:
        hint = _hint(figure, [f"{arm}.{known}" for known in _FIGURES])
        raise Invalid(f"No figure is called “{figure}”.{hint} --list shows them all.")
    if part == "p95" and span != _AMOUNT:
        raise Invalid(f"“{figure}” is not a cost, and only costs have a p95.")
    return keys, _AMOUNT if part == "n" else span


def _number(text: str, least: float, most: float) -> float:
    is_percent = text.endswith("%") and most == 1
    try:
        number = round(float(text[:-1]) / 100, 10) if is_percent else float(text)
    except ValueError:
        number = math.nan
    if math.isfinite(number) and least <= number <= most:
        return number
    if most == 1:
        raise Invalid(f"“{text}” is not a share from {least} to 1, such as 0.8 or 80%.")
    raise Invalid(f"“{text}” is not a number of 0 or more.")


def _hint(name: str, known: Collection[str]) -> str:
    close = get_close_matches(name[:200], known, n=1)
    return f" Did you mean {close[0]}?" if close else ""


def _why_not_measured(report: Mapping[str, Any], holder: Mapping[str, Any], value: object) -> str:
    status = holder.get("status")
    if report["status"] != State.DONE:
        return "The run did not finish."
    if status == summing.NO_CASES or not holder:
        return "It applies to no case of this run."
    if value is not None:
        return ""
    if status == summing.MEASURED:
        return "One observation gives no interval."
    return "It needs an LLM's answers, and this run has none."
