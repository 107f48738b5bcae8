from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from agents.core import limits
from agents.dashboard.forms.base import Form


class PhrasesField(forms.CharField):
    """A list, with one item on each line."""

    widget = forms.Textarea(attrs={"rows": 2, "autocapitalize": "off", "spellcheck": "false"})

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(value) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[str]:
        lines = super().clean(value).splitlines()
        return list(dict.fromkeys(filter(None, map(str.strip, lines))))


class CaseForm(Form):
    question = forms.CharField(
        label=_("Question"),
        help_text=_("It is asked in a new conversation, after the correction."),
        max_length=limits.QUERY_CHARS,
    )
    evidence = PhrasesField(
        label=_("The agent must be given"),
        help_text=_("Words of the corrected memory, one phrase on each line. * allows any ending."),
        required=False,
    )
    stale = PhrasesField(
        label=_("It must not be given as true"),
        help_text=_("Words of the wrong memory, in the same way."),
        required=False,
    )
