"""What the Evaluations pages take."""

from typing import Any
from uuid import UUID

from django import forms
from django.utils.translation import gettext_lazy as _

from agents.dashboard.forms.base import Filters, Form, NameField
from agents.evaluation.metrics import Metric, Unit
from agents.evaluation.options import RANGES
from agents.evaluation.reading import ANY
from agents.evaluation.vocabulary import Arm, Miss

_ALL = ("", _("All"))


def _number(name: str, **options: Any) -> forms.IntegerField:
    least, most = RANGES[name]
    return forms.IntegerField(min_value=least, max_value=most, required=False, **options)


class RunForm(Form):
    arms = forms.MultipleChoiceField(
        label=_("Arms"),
        choices=Arm.choices,
        initial=Arm.values,
        widget=forms.CheckboxSelectMultiple,
    )
    budget_tokens = _number("budget_tokens", label=_("Budget in tokens"))
    max_turns = _number("max_turns", label=_("Turns at most"))
    limit = _number("limit", label=_("Recalled items at most"))
    repeats = _number("repeats", label=_("Repeats"))
    first = _number("first", label=_("Scenarios at most"))
    rerank = forms.BooleanField(label=_("Use the reranker"), required=False)
    answer = forms.BooleanField(label=_("Answer and judge with the LLM"), required=False)


class TrialFilters(Filters):
    arm = forms.ChoiceField(label=_("Arm"), choices=[_ALL, *Arm.choices], required=False)
    miss = forms.ChoiceField(
        label=_("Miss"), choices=[_ALL, (ANY, _("Any miss")), *Miss.choices], required=False
    )
    fault = forms.ChoiceField(
        label=_("Fell short on"),
        choices=[
            _ALL,
            (ANY, _("Anything")),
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
