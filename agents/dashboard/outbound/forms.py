"""The forms of a webhook and of a check."""

from typing import Any

from django import forms
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from agents.access.events import EventType
from agents.core import limits
from agents.dashboard.forms.base import VERBATIM, ActionField, Filters, Form, NameField
from agents.execution.models import Check
from agents.integrations.webhooks.vocabulary import DeliveryStatus


def _address(example: str, help_text: StrOrPromise = "") -> forms.CharField:
    return forms.CharField(
        label=_("Address"),
        help_text=help_text,
        max_length=limits.URL_CHARS,
        widget=forms.TextInput(attrs={"inputmode": "url", "placeholder": example, **VERBATIM}),
    )


class WebhookForm(Form):
    url = _address("https://pager.example.com/hooks/memoryadmin")
    label = forms.CharField(label=_("Label"), required=False, max_length=limits.LABEL_CHARS)
    events = forms.MultipleChoiceField(
        label=_("Send a message when"),
        choices=EventType.choices,
        initial=[
            EventType.OPERATION_UNKNOWN,
            EventType.OPERATION_CONFLICT,
            EventType.TASK_NEEDS_PERSON,
        ],
        widget=forms.CheckboxSelectMultiple,
        error_messages={"required": _("Choose at least one event.")},
    )


class DeliveryFilter(Filters):
    status = forms.ChoiceField(label=_("Status"), required=False, choices=DeliveryStatus.choices)


class HeadersField(forms.CharField):
    widget = forms.Textarea(attrs={"rows": 2, "placeholder": "Authorization: Bearer …", **VERBATIM})

    def clean(self, value: Any) -> dict[str, str]:
        headers: dict[str, str] = {}
        for number, line in enumerate(super().clean(value).splitlines(), start=1):
            name, colon, text = (part.strip() for part in line.partition(":"))
            if not line.strip():
                continue
            if not colon or name.lower() in map(str.lower, headers):
                message = gettext("Line %(number)d: write each header once, as “Name: value”.")
                raise forms.ValidationError(message % {"number": number})
            headers[name] = text
        return headers


class CheckForm(Form):
    """To change a check, give it as `check`. Its action stays."""

    more = ("version_field",)

    action = ActionField(
        label=_("Action"),
        help_text=_("Exactly as the agent names it, such as create_ticket."),
    )
    url = _address(
        "https://desk.example.com/tickets?ref={operation_id}",
        _(
            "It is fetched with GET. {operation_id} stands for the operation's id, and "
            "{arguments.order} for its argument “order”. The address must find this one "
            "operation's result and nothing else."
        ),
    )
    found_field = NameField(
        label=_("Field that shows it was found"),
        initial="id",
        help_text=_(
            "A field of the JSON answer: id, results or data.items, or a dot for the whole "
            "answer. If it has a value, the action took place. If it is empty, or the answer is "
            "404, nothing was found. Any other answer decides nothing."
        ),
        widget=forms.TextInput(attrs=VERBATIM),
    )
    in_flight_seconds = forms.IntegerField(
        label=_("Longest time a request can take to show there, in seconds"),
        required=False,
        min_value=0,
        max_value=int(limits.IN_FLIGHT_MAX.total_seconds()),
        help_text=_(
            "Finding nothing does not prove a failure: the request may still be on its way. If a "
            "ticket can wait 2 minutes in a queue and takes 1 more to appear in search, enter "
            "180 and add a margin. Only when that long has passed since the agent could last "
            "have sent it does “not found” mean that it failed. Too short a time can lead to a "
            "second ticket. If you are not sure, leave it empty: a person then decides."
        ),
    )
    headers = HeadersField(
        label=_("Headers"),
        required=False,
        max_length=limits.CHECK_HEADERS * (limits.LABEL_CHARS + limits.CHECK_HEADER_CHARS + 4),
        help_text=_("One on each line. Their values are stored encrypted and never shown again."),
    )
    drop_headers = forms.BooleanField(label=_("Remove the saved headers"), required=False)
    version_field = NameField(
        label=_("Field that holds an object's version"),
        required=False,
        help_text=_(
            "Only for a check of the external objects that a task relies on. Then the action is "
            "the objects' kind, and the address has {id}. If this field differs from the version "
            "that the task saw, the object has changed."
        ),
        widget=forms.TextInput(attrs=VERBATIM),
    )

    def __init__(self, *args: Any, check: Check | None = None, **options: Any) -> None:
        super().__init__(*args, **options)
        if check:
            del self.fields["action"]
            shown = ("url", "found_field", "in_flight_seconds", "version_field")
            self.initial = {name: getattr(check, name) for name in shown}
        if check and check.header_names:
            self.fields["headers"].help_text = gettext(
                "Saved: %(names)s. Leave this empty to keep them. What you type replaces them all."
            ) % {"names": ", ".join(check.header_names)}
        else:
            del self.fields["drop_headers"]

    def clean(self) -> dict[str, Any]:
        given = self.cleaned_data
        if not given.pop("drop_headers", False) and not given.get("headers"):
            given.pop("headers", None)
        return given
