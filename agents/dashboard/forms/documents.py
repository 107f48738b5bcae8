"""The forms that edit a store item's value, field by field. Each field keeps its type."""

import json
import math
from typing import Any

from django import forms
from django.utils.text import normalize_newlines
from django.utils.translation import gettext as _

from agents.core import limits
from agents.core.errors import Invalid
from agents.core.ids import fingerprint
from agents.core.text import check_storable, storable_json
from agents.dashboard.forms.base import Form, TextField
from agents.dashboard.forms.memories import SupersedeForm
from agents.dashboard.words import field_label
from agents.memory import paths
from agents.memory.models import Record
from agents.memory.paths import ABSENT, WHOLE, Path

_ONE_LINE_CHARS = 40
_MOST_ROWS = 12


class Control:
    """How one field's value is shown in a form, and read back. This one is for text."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def shown(self) -> str:
        return str(self.value)

    def read(self, text: str) -> Any:
        return text

    def hint(self) -> str:
        return ""

    def widget(self) -> forms.Widget:
        lines = normalize_newlines(self.shown()).split("\n")
        if len(lines) == 1 and len(lines[0]) <= _ONE_LINE_CHARS:
            return forms.TextInput(attrs={"autocomplete": "off"})
        rows = sum(1 + len(line) // _ONE_LINE_CHARS for line in lines)
        return forms.Textarea(attrs={"rows": min(rows, _MOST_ROWS)})


class Flag(Control):
    def read(self, text: str) -> bool:
        if text not in ("True", "False"):
            raise ValueError(_("Choose yes or no."))
        return text == "True"

    def widget(self) -> forms.Widget:
        return forms.Select(choices=[("True", _("yes")), ("False", _("no"))])


class Number(Control):
    def read(self, text: str) -> int | float:
        text = "".join(text.split())
        head, comma, tail = text.partition(",")
        if comma and len(tail) != 3:  # With three digits, it could separate thousands.
            text = f"{head}.{tail}"
        try:
            is_whole = isinstance(self.value, int) and text.lstrip("+-").isdecimal()
            if is_whole:
                return int(text)
            if math.isfinite(number := float(text)):
                return number
        except ValueError:
            pass
        raise ValueError(_("Enter a number, such as 12 or 0.5."))


class Lines(Control):
    """A list of short texts."""

    def shown(self) -> str:
        return "\n".join(self.value)

    def read(self, text: str) -> list[str]:
        return [line.strip() for line in text.split("\n") if line.strip()]

    def hint(self) -> str:
        return _("One on each line.")

    def widget(self) -> forms.Widget:
        return forms.Textarea(attrs={"rows": min(len(self.value) + 1, _MOST_ROWS)})


class Unset(Control):
    """A null, which says nothing about the type that the field would have."""

    def shown(self) -> str:
        return ""

    def read(self, text: str) -> Any:
        try:
            return Data(None).read(text)
        except ValueError:
            return text

    def hint(self) -> str:
        return _("It has no value yet.")


class Data(Control):
    def shown(self) -> str:
        return json.dumps(self.value, ensure_ascii=False, indent=2)

    def read(self, text: str) -> Any:
        try:
            value = storable_json(text)
        except ValueError:
            raise ValueError(_("This is not valid JSON.")) from None
        if self.value is not None and type(value) is not type(self.value):
            raise ValueError(_("Keep the outer brackets."))
        return value

    def hint(self) -> str:
        return _("Written as JSON.")


def _control_for(value: Any) -> Control:
    if isinstance(value, list) and all(
        isinstance(line, str) and line.strip().splitlines() == [line] for line in value
    ):
        return Lines(value)
    kinds = {str: Control, bool: Flag, int: Number, float: Number, type(None): Unset}
    return kinds.get(type(value), Data)(value)


class DocumentForm(Form):
    """Only what the person changed is applied, so a field that the agent set meanwhile stays."""

    version = forms.IntegerField(widget=forms.HiddenInput)
    seen = forms.IntegerField(widget=forms.HiddenInput)  # the version that filled the fields
    more: tuple[str, ...] = ("remove",)

    def __init__(self, *args: Any, record: Record) -> None:
        super().__init__(*args, initial={"version": record.version, "seen": record.version})
        self.record = record
        seen = str(self.data.get("seen", ""))[:9]
        earlier = record.versions.filter(version=seen).first() if seen.isdecimal() else None
        self.controls: dict[str, tuple[Path, Control]] = {}
        for path, value in _parts((earlier or record).value):
            name, control = f"field_{fingerprint(path).hex[:12]}", _control_for(value)
            self.controls[name], self.initial[name] = (path, control), control.shown()
            self.fields[name] = TextField(
                label=field_label(path),
                help_text=control.hint(),
                widget=control.widget(),
                required=False,
                strip=False,
                max_length=2 * limits.STORE_VALUE_BYTES,
            )
        self.fields["remove"] = forms.MultipleChoiceField(
            label=_("Remove these fields"),
            choices=[(name, field_label(at)) for name, (at, _how) in self.controls.items() if at],
            widget=forms.CheckboxSelectMultiple,
            required=False,
        )
        self.order_fields(list(self.controls))

    def clean(self) -> None:
        given, value = self.cleaned_data, self.record.value
        for name, (path, control) in self.controls.items():
            if name in given.get("remove", ()):
                if paths.at(value, path) is not ABSENT:
                    value = paths.replaced(value, path, ABSENT)
            elif name in given and name in self.data:
                text = given[name]
                if text != normalize_newlines(control.shown()):
                    try:
                        value = paths.replaced(value, path, control.read(text))
                    except ValueError as problem:
                        self.add_error(name, str(problem))
        try:
            check_storable(value)
        except Invalid as refusal:
            self.add_error(None, refusal.detail)
        given["value"], given["statement"] = value, self.record.statement

    def corrections(self) -> dict[str, Any]:
        return {"value": self.cleaned_data["value"]}

    def steps(self) -> dict[str, Any]:
        return {}


class DocumentSupersedeForm(DocumentForm):
    valid_from = SupersedeForm.base_fields["valid_from"]


def _parts(value: dict[str, Any]) -> list[tuple[Path, Any]]:
    """As fine a division as a form has room for."""
    outermost: list[tuple[Path, Any]] = [((name,), inner) for name, inner in value.items()]
    for parts in (list(paths.leaves(value)), outermost):
        if len(parts) <= limits.STORE_FORM_FIELDS:
            return parts
    return [(WHOLE, value)]
