"""The forms of the Import screen."""

from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from agents.core import limits, scopes
from agents.dashboard.forms.base import Form, NameField, SubjectField
from agents.transfer.formats import known
from agents.transfer.options import DateOrder

_DETECTED = ("", _("Detect"))
_ENCODINGS = ("utf-8", "windows-1251", "koi8-r", "cp866", "windows-1252", "utf-16")


class PasteForm(Form):
    text = forms.CharField(
        label=_("Facts, one on each line"),
        help_text=_("Rows from a spreadsheet, JSON or YAML will do too."),
        widget=forms.Textarea(attrs={"rows": 6}),
        strip=False,
    )
    subject_id = SubjectField(label=_("Whom they are about"), required=False)


class OptionsForm(Form):
    subject_id = SubjectField(
        label=_("Subject"),
        help_text=_("For whatever names no subject itself."),
        required=False,
        empty_value=None,
    )
    shared = forms.BooleanField(
        label=_("Facts that name no subject apply to everybody"), required=False
    )
    consolidate = forms.BooleanField(label=_("Draw facts from the conversations"), required=False)
    scope = NameField(label=_("Scope"), required=False)
    date_order = forms.ChoiceField(
        label=_("Dates"), choices=[_DETECTED, *DateOrder.choices], required=False
    )
    timezone = forms.CharField(
        label=_("Time zone"),
        help_text=_("For times that name none."),
        max_length=limits.LABEL_CHARS,
    )
    encoding = forms.ChoiceField(label=_("Encoding"), required=False)
    format = forms.ChoiceField(label=_("Format"), required=False)

    def __init__(self, *args: Any, leading: set[str], **kwargs: Any) -> None:
        """The fields that are not `leading` stay folded away."""
        super().__init__(*args, **kwargs)
        self.more = tuple(name for name in self.fields if name not in leading)
        encodings = dict.fromkeys(filter(None, (*_ENCODINGS, self.initial["encoding"])))
        fields: Any = self.fields
        fields["encoding"].choices = [_DETECTED, *((name, name) for name in encodings)]
        formats = known.formats().values()
        fields["format"].choices = [_DETECTED, *((each.name, each.label) for each in formats)]

    def clean_scope(self) -> str:
        return scopes.normalise(self.cleaned_data["scope"])
