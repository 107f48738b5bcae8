"""A person's privacy choices as forms."""

import re

from django import forms
from django.utils.translation import gettext_lazy as _

from agents.consolidation.vocabulary import Topic
from agents.dashboard.forms.base import Form


class PauseForm(Form):
    version = forms.IntegerField()
    paused = forms.BooleanField(required=False)


class ExclusionsForm(Form):
    version = forms.IntegerField(widget=forms.HiddenInput)
    topics = forms.MultipleChoiceField(
        label=_("Topics"),
        choices=Topic.choices,
        required=False,
        widget=forms.CheckboxSelectMultiple,
    )
    words = forms.CharField(
        label=_("Your own words"),
        help_text=_(
            "One word or phrase on each line. Other forms count too: “debt” also covers “debts”."
        ),
        required=False,
        widget=forms.Textarea(attrs={"rows": 3, "autocapitalize": "off"}),
    )

    def clean_words(self) -> list[str]:
        """People write a list with commas too. A phrase that was saved with one stays whole."""
        saved = self.initial["words"].splitlines()
        lines = self.cleaned_data["words"].splitlines()
        return [p for line in lines for p in ([line] if line in saved else re.split("[,;]", line))]
