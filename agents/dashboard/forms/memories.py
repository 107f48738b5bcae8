"""The forms that write and filter records."""

import json
from typing import Any

from django import forms
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from agents.core import limits, scopes
from agents.core.errors import Invalid
from agents.core.text import check_storable
from agents.dashboard.forms.base import DayField, Filters, Form, NameField, start_of
from agents.memory.models import Record
from agents.memory.reading import ANY_STATUS
from agents.memory.vocabulary import EvidenceKind, Kind, Status

_STEPS = {
    "preconditions": _("Before you start"),
    "pitfalls": _("Pitfalls"),
    "verification": _("How to check"),
}


def _statement(label: StrOrPromise) -> forms.CharField:
    widget = forms.Textarea(attrs={"rows": 3, "autofocus": True})
    return forms.CharField(label=label, max_length=limits.STATEMENT_CHARS, widget=widget)


def _value() -> forms.CharField:
    return forms.CharField(
        label=_("Short value"),
        help_text=_("What the agent reads in the profile."),
        required=False,
        max_length=limits.STATEMENT_CHARS,
    )


class NewMemoryForm(Form):
    statement = _statement(_("What should the agent remember?"))
    subject_id = NameField(label=_("Subject"), required=False)
    shared = forms.BooleanField(label=_("No subject: share it with everyone"), required=False)
    kind = forms.ChoiceField(label=_("Kind"), choices=Kind.choices, required=False)
    valid_from = DayField(label=_("True since"))
    key = NameField(
        label=_("Key"),
        required=False,
        help_text=_("For things with one value at a time, such as “home”."),
    )
    value = _value()
    scope = NameField(
        label=_("Scope"), required=False, help_text=_("Where it applies. Empty means everywhere.")
    )
    more = ("valid_from", "key", "value", "scope")

    def __init__(self, *args: Any, for_member: bool, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if for_member:
            del self.fields["subject_id"], self.fields["shared"]

    def clean(self) -> None:
        given = self.cleaned_data
        if "shared" in self.fields and bool(given.get("subject_id")) == given.get("shared"):
            self.add_error("subject_id", _("Either name a subject, or share it with everyone."))


class Rewording(Form):
    """A new statement for a record. The profile's value must not be left behind by it."""

    version = forms.IntegerField(widget=forms.HiddenInput)
    statement = _statement(_("What is right?"))
    value = _value()

    def __init__(self, *args: Any, record: Record, **kwargs: Any) -> None:
        self.record = record
        is_text = record.value is None or isinstance(record.value, str)
        self.old_value = (
            (record.value or "") if is_text else json.dumps(record.value, ensure_ascii=False)
        )
        initial = {
            "version": record.version,
            "statement": record.statement,
            "value": self.old_value,
        }
        super().__init__(*args, initial=initial, **kwargs)
        if record.value is None:
            del self.fields["value"]

    def clean(self) -> None:
        given = self.cleaned_data
        if "statement" not in given:
            return
        given["statement"] = given["statement"].replace("\r\n", "\n")
        if "value" in given:
            self._keep_in_step(given)
        if "value" in given:
            given["value"] = self._typed(given["value"])

    def _keep_in_step(self, given: dict[str, Any]) -> None:
        """Carry an edit of the statement over to the value, or the other way, where it is plain."""
        old, new = self.record.statement, given["statement"]
        head, found, tail = old.partition(self.old_value) if self.old_value else ("", "", "")
        if given["value"] != self.old_value:
            if new == old and found and given["value"]:
                given["statement"] = head + given["value"] + tail
        elif new == old or (found and self.old_value in new):
            return
        elif found and (between := _between(new, head, tail)):
            given["value"] = between
        elif "value_checked" not in self.data:
            self.add_error("value", _("Does this value still fit? Check it, then save again."))

    def _typed(self, text: str) -> Any:
        """A value that was a number or a structure stays one, if the new text can be read so."""
        if not isinstance(self.record.value, str):
            try:
                value = json.loads(text)
                check_storable(value)
            except (ValueError, RecursionError, Invalid):
                return text or None
            return value
        return text or None


def _between(text: str, head: str, tail: str) -> str:
    """What stands in the text where the value stood, if the rest is unchanged."""
    text, tail = text.rstrip(".!"), tail.rstrip(".!")
    if not (head + tail).strip() or not (text.startswith(head) and text.endswith(tail)):
        return ""
    middle = text[len(head) : len(text) - len(tail)].strip()
    return middle if len(middle.split()) <= 3 and "," not in middle else ""


class SupersedeForm(Rewording):
    statement = _statement(_("What is true now?"))
    valid_from = DayField(label=_("Since when?"), help_text=_("Leave it empty for today."))


class CorrectForm(Rewording):
    valid_from = DayField(label=_("True since"))
    valid_to = DayField(label=_("True until"))
    scope = NewMemoryForm.base_fields["scope"]
    more = ("valid_from", "valid_to", "scope")

    def __init__(self, *args: Any, record: Record, **kwargs: Any) -> None:
        super().__init__(*args, record=record, **kwargs)
        self.initial["scope"] = record.scope
        self.initial["valid_from"] = timezone.localdate(record.valid_from)
        self.initial["valid_to"] = record.ends_at and timezone.localdate(record.ends_at)
        for name, label in _STEPS.items() if record.kind == Kind.PROCEDURAL else ():
            steps = getattr(record, name) or []
            self.initial[name] = steps if isinstance(steps, str) else "\n".join(steps)
            self.fields[name] = forms.CharField(
                label=label,
                help_text=_("One on each line."),
                required=False,
                max_length=limits.STATEMENT_CHARS,
                widget=forms.Textarea(attrs={"rows": 2}),
            )

    def corrections(self) -> dict[str, Any]:
        """Only what was changed: a date field has lost the time of day that the record has."""
        given = self.cleaned_data
        fields = {name: given[name] for name in ("statement", "value") if name in given}
        changed = {name for name in self.changed_data if name in self.data}
        if "scope" in changed:
            fields["scope"] = scopes.normalise(given["scope"])
        if "valid_from" in changed and given["valid_from"]:
            fields["valid_from"] = start_of(given["valid_from"])
        if "valid_to" in changed:
            fields["valid_to"] = start_of(given["valid_to"])
        for name in changed & _STEPS.keys():
            lines = [line.strip() for line in given[name].splitlines() if line.strip()]
            if lines != str(self.initial[name]).splitlines():
                fields[name] = lines or None
        return fields


class ExpireForm(Form):
    version = forms.IntegerField(widget=forms.HiddenInput)
    valid_to = DayField(label=_("Stop using it from"), help_text=_("Leave it empty for now."))


class MemoryFilters(Filters):
    subject = NameField(label=_("Subject"), required=False, strip=False)
    status = forms.ChoiceField(
        label=_("Status"),
        required=False,
        choices=[("", _("In force")), *Status.choices, (ANY_STATUS, _("Any status"))],
    )
    kind = forms.ChoiceField(
        label=_("Kind"), required=False, choices=[("", _("Any kind")), *Kind.choices]
    )
    evidence_kind = forms.ChoiceField(
        label=_("Source"), required=False, choices=[("", _("Any source")), *EvidenceKind.choices]
    )
    valid_at = DayField(label=_("As it was on"))
    known_at = DayField(label=_("As known on"))
