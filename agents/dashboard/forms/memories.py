"""The forms that write and filter records."""

import json
import re
from contextlib import suppress
from typing import Any

from django import forms
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from agents.consolidation.findings import Finding
from agents.consolidation.rules.reading import read
from agents.core import limits, scopes
from agents.core.text import storable_json
from agents.dashboard.forms.base import (
    DayField,
    Filters,
    Form,
    NameField,
    SubjectField,
    TextField,
    start_of,
)
from agents.dashboard.words import STEP_LABELS
from agents.memory.models import Record
from agents.memory.reading import ANY_STATUS
from agents.memory.vocabulary import EvidenceKind, Kind, Status


def _profile_values(statement: str) -> list[Finding]:
    return [found for found in read(statement, timezone.now()).findings if found.key]


def _statement(label: StrOrPromise) -> TextField:
    widget = forms.Textarea(attrs={"rows": 3, "autofocus": True})
    return TextField(label=label, max_length=limits.STATEMENT_CHARS, widget=widget)


def _value(max_length: int, help_text: StrOrPromise) -> TextField:
    return TextField(
        label=_("Short value"), help_text=help_text, required=False, max_length=max_length
    )


class NewMemoryForm(Form):
    statement = _statement(_("What should the agent remember?"))
    subject_id = SubjectField(label=_("Subject"), required=False)
    shared = forms.BooleanField(label=_("No subject: share it with everyone"), required=False)
    kind = forms.ChoiceField(label=_("Kind"), choices=Kind.choices, required=False)
    valid_from = DayField(label=_("True since"))
    key = NameField(
        label=_("Key"),
        required=False,
        help_text=_("For things with one value at a time, such as “home”."),
    )
    value = _value(limits.STATEMENT_CHARS, _("What the agent reads in the profile."))
    scope = NameField(
        label=_("Scope"), required=False, help_text=_("Where it applies. Empty means everywhere.")
    )
    more: tuple[str, ...] = ("valid_from", "key", "value", "scope")

    def __init__(self, *args: Any, for_member: bool, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if for_member:
            del self.fields["subject_id"], self.fields["shared"]
            self.more = ("kind", *self.more)

    def clean(self) -> None:
        given = self.cleaned_data
        if "shared" in self.fields and bool(given.get("subject_id")) == given.get("shared"):
            self.add_error("subject_id", _("Either name a subject, or share it with everyone."))
        # "I live in Rome" must replace the home in the profile, and not stand beside it.
        findings = _profile_values(given.get("statement", ""))
        if len(findings) == 1 and not (given.get("key") or given.get("value")):
            given["key"], given["value"] = findings[0].key, findings[0].value


class Rewording(Form):
    """A new statement for a record. The profile's value must not be left behind by it."""

    version = forms.IntegerField(widget=forms.HiddenInput)
    statement = _statement(_("What is right?"))
    value = _value(
        2 * limits.VALUE_BYTES,  # room for any that is stored; the use case has the limit
        _("What the agent reads in the profile. If you leave it, it follows the text above."),
    )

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
        elif "\n" in self.old_value:  # A box of one line would drop the breaks.
            self.fields["value"].widget = forms.Textarea(attrs={"rows": 3})
        for name, label in STEP_LABELS.items() if record.kind == Kind.PROCEDURAL else ():
            steps = getattr(record, name) or []
            self.initial[name] = steps if isinstance(steps, str) else "\n".join(steps)
            self.fields[name] = forms.CharField(
                label=label,
                help_text=_("One on each line."),
                required=False,
                max_length=limits.STATEMENT_CHARS,
                widget=forms.Textarea(attrs={"rows": 2}),
            )

    def steps(self) -> dict[str, Any]:
        """A procedure's lists. One that was not edited stays exactly as it is stored."""
        found = {name: getattr(self.record, name) for name in STEP_LABELS}
        for name in STEP_LABELS.keys() & self.fields.keys() & self.data.keys():
            lines = self.cleaned_data[name].splitlines()
            if lines != str(self.initial[name]).strip().splitlines():
                found[name] = [line.strip() for line in lines if line.strip()] or None
        return found

    def clean(self) -> None:
        given = self.cleaned_data
        if "statement" not in given:
            return
        if "value" in given:
            self._keep_in_step(given)
        if "value" in given:  # An error on the field has taken it out.
            given["value"] = self._typed(given["value"])

    def _keep_in_step(self, given: dict[str, Any]) -> None:
        """Carry an edit over from the statement to the value or back. If in doubt, ask once."""
        old, new = self.record.statement, given["statement"]
        if given["value"] != self.old_value:
            if new == old and given["value"] and self.old_value:
                given["statement"] = old.replace(self.old_value, given["value"], 1)
        elif new != old and "value_checked" not in self.data:
            if (value := self._value_in(new)) is not None:
                given["value"] = value
            else:
                hint = _(
                    "The agent also reads this. Change it if it no longer fits, and save again."
                )
                self.add_error("value", hint)

    def _value_in(self, statement: str) -> str | None:
        old = self.record.statement
        keys = {f.key for f in _profile_values(old) if str(f.value) == self.old_value}
        for finding in _profile_values(statement):
            if finding.key in {self.record.key, *keys}:
                return str(finding.value)
        # Otherwise, only if as many words took the value's place and nothing else changed.
        head, found, tail = old.rstrip(".!").partition(self.old_value or old)
        words = r"\s+".join([r"[\w'-]+"] * len(found.split()))
        swapped = re.fullmatch(f"{re.escape(head)}({words}){re.escape(tail)}[.!]*", statement)
        return swapped[1] if swapped and found and head + tail else None

    def _typed(self, text: str) -> Any:
        """A value that was a number or a structure stays one, if the new text can be read so."""
        if not isinstance(self.record.value, str):
            with suppress(ValueError):
                return storable_json(text)
        return text or None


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
        for name in {"valid_from", "valid_to"}.difference(self.changed_data):
            self.fields[name].validators = []  # The API takes years that can't be typed here.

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
        return fields | self.steps()


class ExpireForm(Form):
    version = forms.IntegerField(widget=forms.HiddenInput)
    valid_to = DayField(
        label=_("Stop using it from"), help_text=_("Leave it empty to stop at once.")
    )


class MemoryFilters(Filters):
    subject = SubjectField(label=_("Subject"), required=False, strip=False)
    status = forms.ChoiceField(
        label=_("Status"),
        required=False,
        choices=[("", _("Holds now")), *Status.choices, (ANY_STATUS, _("Any status"))],
    )
    kind = forms.ChoiceField(
        label=_("Kind"), required=False, choices=[("", _("Any kind")), *Kind.choices]
    )
    evidence_kind = forms.ChoiceField(
        label=_("Source"), required=False, choices=[("", _("Any source")), *EvidenceKind.choices]
    )
    valid_at = DayField(
        label=_("As it was on"), help_text=_("What was true on that day, as far as is known now.")
    )
    known_at = DayField(
        label=_("As known on"),
        help_text=_("What agents were told on that day, before later corrections."),
    )
