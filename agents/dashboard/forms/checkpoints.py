"""Forking, editing, copying and pruning a thread."""

import json
from typing import Any

from django import forms
from django.utils.text import normalize_newlines
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from agents.core import limits
from agents.core.parsing import nests_too_deep
from agents.dashboard.checkpoints.targets import Target
from agents.dashboard.forms.base import Form, NameField, TextField

_MIN_ROWS, _MAX_ROWS, _COLUMNS = 4, 16, 60


class ForkForm(Form):
    expected_latest = NameField(widget=forms.HiddenInput, strip=False)


class EditForm(ForkForm):
    """`text` is cleaned to a message's words, or to the value that its JSON stands for."""

    text = TextField(required=False, strip=False, widget=forms.Textarea)

    def __init__(self, *args: Any, target: Target, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.target = target
        field = self.fields["text"]
        field.initial, field.label = target.text, target.label[: limits.LABEL_CHARS]
        lines = target.text.count("\n") + len(target.text) // _COLUMNS + 2
        field.widget.attrs |= {"rows": min(max(lines, _MIN_ROWS), _MAX_ROWS), "autofocus": True}
        if target.kind != "message":
            field.help_text = _("As JSON.")
            field.widget.attrs |= {"class": "code", "spellcheck": "false"}

    def clean_text(self) -> Any:
        text = self.cleaned_data["text"]
        if text == normalize_newlines(self.target.text):
            raise forms.ValidationError(_("Nothing was changed."))
        if self.target.kind == "message":
            if len(text.encode()) > limits.MESSAGE_BYTES:
                raise forms.ValidationError(_("This is too long for a message."))
            return text
        value = parse_json(text)
        if self.target.kind == "call" and not isinstance(value, dict):
            raise forms.ValidationError(_("The arguments must be a JSON object, in braces."))
        return value


class CopyForm(Form):
    to_thread_id = NameField(
        label=gettext_lazy("Name of the copy"),
        help_text=gettext_lazy("An agent gives this as its thread_id to go on in the copy."),
        widget=forms.TextInput(attrs={"autofocus": True}),
    )


class PruneForm(Form):
    keep = forms.IntegerField(
        label=gettext_lazy("How many of the latest to keep"),
        help_text=gettext_lazy("Each subgraph keeps as many of its own."),
        min_value=1,
        max_value=2**31 - 1,
        initial=10,
    )


def parse_json(text: str) -> Any:
    too_deep = _("JSON may nest %(levels)s levels deep at most.") % {"levels": limits.JSON_DEPTH}
    try:
        value = json.loads(text)
    except json.JSONDecodeError as error:
        detail = _("This is not JSON: see line %(line)s, column %(column)s. Text needs quotes.")
        place = {"line": error.lineno, "column": error.colno}
        raise forms.ValidationError(detail % place) from None
    except ValueError:
        raise forms.ValidationError(_("A number is too long.")) from None
    except RecursionError:
        raise forms.ValidationError(too_deep) from None
    if nests_too_deep(value):
        raise forms.ValidationError(too_deep)
    return value
