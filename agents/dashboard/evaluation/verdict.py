"""Whether memory helps, by how much and at what cost, in plain words."""

from dataclasses import dataclass, field

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from agents.dashboard.evaluation.figures import Series, series_of
from agents.dashboard.evaluation.numbers import points, written
from agents.evaluation.metrics import Metric, Unit
from agents.evaluation.models import Evaluation
from agents.evaluation.saved import keeping as saved
from agents.evaluation.summing import MEASURED, Estimate
from agents.evaluation.vocabulary import Arm


@dataclass(frozen=True)
class Gain:
    """A difference between two shares of the same cases."""

    cases: int
    value: float
    low: float
    high: float

    @property
    def tone(self) -> str:
        """Empty if it may be chance."""
        return "good" if self.low > 0 else "bad" if self.high < 0 else ""

    @property
    def sentence(self) -> str:
        told = ngettext(
            "That is %(gain)s percentage points over %(cases)d case, with a 95%% interval from "
            "%(low)s to %(high)s.",
            "That is %(gain)s percentage points over %(cases)d cases, with a 95%% interval from "
            "%(low)s to %(high)s.",
            self.cases,
        )
        ends = {"gain": points(self.value), "low": points(self.low), "high": points(self.high)}
        doubt = "" if self.tone else _("The interval includes zero, so this may be chance.")
        return f"{told % {'cases': self.cases, **ends}} {doubt}".strip()


@dataclass(frozen=True)
class Verdict:
    headline: str
    tone: str = ""
    lines: list[str] = field(default_factory=list)


def headline_metric(run: Evaluation) -> Metric:
    return Metric.SUCCESS if run.has_answers else Metric.FOUND


def verdict_on(run: Evaluation) -> Verdict:
    arms, metric = series_of(run), headline_metric(run)
    if run.suite_format == saved.SUITE and Arm.MEMORY in arms:
        return _on_corrections(arms[Arm.MEMORY])
    unknown = _("This run can't say whether memory helps")
    if not {Arm.BASELINE, Arm.MEMORY} <= set(arms):
        return Verdict(unknown, lines=[_("That takes both the Baseline and the Memory arm.")])
    memory, baseline = arms[Arm.MEMORY], arms[Arm.BASELINE]
    found = Estimate(**memory.results["gain"][metric.key])
    if found.status != MEASURED:
        why = _("It finished no case that names its evidence or was answered by an LLM.")
        return Verdict(unknown, lines=[why])
    gain = Gain(found.n, found.value or 0, found.low or 0, found.high or 0)
    shares = {"memory": _value(memory, metric), "baseline": _value(baseline, metric)}
    if run.has_answers:
        headlines = {"good": _("Memory helps"), "bad": _("Memory makes the answers worse")}
        told = _("With memory %(memory)s of the answers were right, and without it %(baseline)s.")
    else:
        headlines = {
            "good": _("Memory helps the evidence reach the model"),
            "bad": _("With memory, less evidence reaches the model"),
        }
        told = _(
            "With memory the model was given all the evidence in %(memory)s of the cases, and "
            "without it in %(baseline)s."
        )
    headline = headlines.get(gain.tone, _("Memory makes no clear difference here"))
    lines = [
        f"{told % shares} {gain.sentence}",
        _setbacks(memory, baseline, besides=metric),
        _price(memory, baseline),
    ]
    return Verdict(headline, gain.tone, list(filter(None, lines)))


def _on_corrections(memory: Series) -> Verdict:
    """Each is a test that passes or fails, and no baseline is ever told of a correction."""
    short = [
        f"{metric.label}: {_value(memory, metric)}"
        for metric in Metric
        if metric.unit == Unit.SHARE
        and memory.estimate(metric).value not in (None, int(metric.more_is_better))
    ]
    if short:
        return Verdict(_("Some saved cases did not pass"), "bad", short)
    told = _("With memory, each corrected value was given, and no wrong one was given as true.")
    return Verdict(_("Every saved case passed"), "good", [told])


def _setbacks(memory: Series, baseline: Series, *, besides: Metric) -> str:
    """A gain in the main metric must not hide what got worse."""
    worse = []
    for metric in (m for m in Metric if m.unit == Unit.SHARE and m != besides):
        ours, theirs = memory.estimate(metric).value, baseline.estimate(metric).value
        if ours is None or theirs is None or ours == theirs:
            continue
        if (ours > theirs) != metric.more_is_better:
            shares = {"memory": _value(memory, metric), "baseline": _value(baseline, metric)}
            told = _("“%(metric)s” (%(memory)s against %(baseline)s)")
            worse.append(told % {"metric": metric.label, **shares})
    return _("It scored worse on %(metrics)s.") % {"metrics": ", ".join(worse)} if worse else ""


def _price(memory: Series, baseline: Series) -> str:
    told = _(
        "The cost: tokens in a context go from %(tokens_before)s to %(tokens)s, the time to make "
        "it from %(time_before)s to %(time)s, and storage for a scenario from %(size_before)s to "
        "%(size)s."
    )
    costs = {"tokens": Metric.CONTEXT_TOKENS, "time": Metric.CONTEXT_MS, "size": Metric.STORAGE}
    values = {name: _value(memory, metric) for name, metric in costs.items()}
    values |= {f"{name}_before": _value(baseline, metric) for name, metric in costs.items()}
    if not memory.estimate(Metric.EXTRACTION).value:
        return told % values
    extraction = _("LLM tokens to extract a scenario's facts: %(tokens)s.")
    return f"{told % values} {extraction % {'tokens': _value(memory, Metric.EXTRACTION)}}"


def _value(series: Series, metric: Metric) -> str:
    value = series.estimate(metric).value
    return "—" if value is None else written(value, metric.unit)
