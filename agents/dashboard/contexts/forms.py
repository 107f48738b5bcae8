"""What the Context inspector's pages take."""

from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from agents.core import limits
from agents.dashboard.forms.base import Filters, NameField, SubjectField


class ContextFilters(Filters):
    subject = SubjectField(label=_("Subject"), required=False, strip=False)
    thread = NameField(label=_("Thread"), required=False, strip=False)
    memory = forms.UUIDField(label=_("A memory"), required=False, widget=forms.HiddenInput)
    outdated = forms.ChoiceField(
        label=_("Show"), required=False, choices=[("", _("All")), ("1", _("Had a wrong value"))]
    )


class Trial(Filters):
    """Whatever is left empty is as in the stored context, or else the default."""

    budget_tokens = forms.IntegerField(
        label=_("Budget in tokens"),
        required=False,
        min_value=1,
        max_value=limits.CONTEXT_TOKENS_MAX,
    )
    max_turns = forms.IntegerField(
        label=_("Turns at most"), required=False, min_value=0, max_value=limits.CONTEXT_TOKENS_MAX
    )

    def settings(self) -> dict[str, Any]:
        given = {name: self.checked()[name] for name in ("budget_tokens", "max_turns")}
        return {name: value for name, value in given.items() if value is not None}

    def suggest(self, settings: dict[str, Any]) -> None:
        self.fields["budget_tokens"].widget.attrs["placeholder"] = settings["budget_tokens"]
        turns = settings["max_turns"]
        self.fields["max_turns"].widget.attrs["placeholder"] = _("All") if turns is None else turns


class NewTrial(Trial):
    subject = SubjectField(label=_("Subject"), required=False, strip=False)
    thread = NameField(label=_("Thread"), required=False, strip=False)
    task = NameField(label=_("Task"), required=False, strip=False)
    scope = NameField(label=_("Scope"), required=False)
