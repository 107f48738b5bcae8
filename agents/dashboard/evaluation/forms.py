"""What the Evaluations pages take."""

from dataclasses import fields
from typing import Any
from uuid import UUID

from django import forms
from django.utils.translation import gettext_lazy as _

from agents.dashboard.forms.base import Filters, Form, NameField
from agents.evaluation.metrics import Metric, Unit
from agents.evaluation.models import Evaluation
from agents.evaluation.options import RANGES, Options
from agents.evaluation.reading import ANY
from agents.evaluation.suites.named import NAMES
from agents.evaluation.vocabulary import Arm, Miss

FROM_A_FILE = "file"
_ALL = ("", _("All"))


def _number(name: str, **options: Any) -> forms.IntegerField:
    least, most = RANGES[name]
    return forms.IntegerField(min_value=least, max_value=most, required=False, **options)


def _flag(**options: Any) -> forms.NullBooleanField:
    choices = [("", _("Default")), ("true", _("Yes")), ("false", _("No"))]
    return forms.NullBooleanField(required=False, widget=forms.Select(choices=choices), **options)


class RunForm(Form):
    """An option that is left empty is as the suite says, or else the default."""

    suite = forms.ChoiceField(
        label=_("Suite"),
        choices={**NAMES, FROM_A_FILE: _("From a file")},
        initial=next(iter(NAMES)),
        widget=forms.RadioSelect,
    )
    arms = forms.MultipleChoiceField(
        label=_("Arms"),
        help_text=_("By default, all four."),
        choices=Arm.choices,
        required=False,
        widget=forms.CheckboxSelectMultiple,
    )
    first = _number(
        "first",
        label=_("Scenarios at most"),
        help_text=_("The first few are enough for a quick look."),
    )
    repeats = _number(
        "repeats",
        label=_("Repeats"),
        help_text=_("Each builds the memory anew, and shows how much the figures vary."),
    )
    budget_tokens = _number(
        "budget_tokens", label=_("Budget in tokens"), help_text=_("The same for every arm.")
    )
    max_turns = _number(
        "max_turns",
        label=_("Turns at most"),
        help_text=_("Of the conversation that a question continues."),
    )
    limit = _number("limit", label=_("Recalled items at most"), help_text=_("For the Memory arm."))
    rerank = _flag(label=_("Use the reranker"), help_text=_("By default, no."))
    answer = _flag(label=_("Answer and judge"), help_text=_("By default, yes if an LLM is set."))
    more = tuple(option.name for option in fields(Options))

    @staticmethod
    def initial_like(run: Evaluation) -> dict[str, Any]:
        suite = run.suite_name if run.suite_format in NAMES else FROM_A_FILE
        flags = {k: str(v).lower() for k, v in run.options.items() if isinstance(v, bool)}
        return {**run.options, **flags, "suite": suite}

    def choices(self) -> dict[str, Any]:
        given = {name: self.cleaned_data[name] for name in self.more}
        return {name: value for name, value in given.items() if value not in (None, [])}


class NewRunFilters(Filters):
    like = forms.UUIDField(required=False)  # the run whose suite and options are offered


class TrialFilters(Filters):
    arm = forms.ChoiceField(label=_("Arm"), choices=[_ALL, *Arm.choices], required=False)
    miss = forms.ChoiceField(
        label=_("Miss"), choices=[_ALL, (ANY, _("Any miss")), *Miss.choices], required=False
    )
    fault = forms.ChoiceField(
        label=_("Fell short on"),
        choices=[
            _ALL,
            (ANY, _("Any fault")),
            *((metric.path, metric.label) for metric in Metric if metric.unit == Unit.SHARE),
        ],
        required=False,
    )
    category = NameField(label=_("Category"), required=False, strip=False, widget=forms.Select)

    def offer(self, categories: list[str]) -> None:
        widget: Any = self.fields["category"].widget
        widget.choices = [_ALL, *((name, name) for name in categories)]


class _IdsField(forms.Field):
    widget = forms.MultipleHiddenInput

    def to_python(self, value: Any) -> set[UUID]:
        return {forms.UUIDField().clean(each) for each in value or ()}


class ComparisonFilters(Filters):
    item = _IdsField(label=_("Runs"), required=False)
    arm = forms.ChoiceField(label=_("Arm"), choices=Arm.choices, required=False)
