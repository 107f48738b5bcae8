"""What an operator can decide about an operation, what each choice risks, and the form for it."""

from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django import forms
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from agents.access.actor import Actor
from agents.core import limits
from agents.core.errors import Invalid
from agents.core.text import check_storable
from agents.dashboard.forms.base import Form, TextField
from agents.dashboard.forms.checkpoints import parse_json
from agents.execution.models import Operation
from agents.execution.operations import decisions
from agents.execution.vocabulary import IN_DOUBT, Outcome


@dataclass(frozen=True)
class Choice:
    name: str
    key: str
    label: StrOrPromise
    risk: StrOrPromise
    done: StrOrPromise
    outcome: str = ""  # none if it is about the retry alone
    allows_retry: bool = False


HAPPENED = Choice(
    "happened",
    "y",
    _("It happened"),
    _("If that is wrong, the effect is lost: the agent goes on as if it were done."),
    _("Settled: it happened."),
    Outcome.SUCCEEDED,
)
RETRY = Choice(
    "retry",
    "r",
    _("It did not happen; allow a retry"),
    _("If that is wrong, it is done twice."),
    _("Settled: the agent may try once more."),
    Outcome.FAILED,
    allows_retry=True,
)
FAILED = Choice(
    "failed",
    "n",
    _("It did not happen; don't retry"),
    _("If that is wrong, the effect stands while the agent is told that it failed."),
    _("Settled: it did not happen, and is not retried."),
    Outcome.FAILED,
)
ALLOW = Choice(
    "allow",
    "r",
    _("Allow a retry"),
    _("If it happened after all, it is done twice."),
    _("The agent may try once more."),
    allows_retry=True,
)
REFUSE = Choice(
    "refuse",
    "n",
    _("Leave it; don't retry"),
    _("It stays undone, and the agent is told that it failed."),
    _("It is not retried."),
)
CHOICES = {choice.name: choice for choice in (HAPPENED, RETRY, FAILED, ALLOW, REFUSE)}


def choices_for(operation: Operation) -> list[Choice]:
    if operation.outcome in IN_DOUBT:
        return [HAPPENED, RETRY, FAILED]
    if operation.outcome != Outcome.FAILED:
        return []
    if operation.asked_at:
        return [ALLOW, REFUSE]
    return [REFUSE] if operation.retry_allowed else [ALLOW]


class DecisionForm(Form):
    version = forms.IntegerField(widget=forms.HiddenInput)
    choice = forms.ChoiceField(
        choices=[(name, name) for name in CHOICES],
        error_messages={"required": _("Choose one of the answers.")},
    )
    reason = forms.CharField(
        max_length=limits.REASON_CHARS, error_messages={"required": _("Say why.")}
    )
    result = TextField(required=False)

    def clean_result(self) -> Any:
        """Only what looks like JSON is read as JSON, so that a ticket “1.10” stays as typed."""
        text = self.cleaned_data["result"]
        if not text or self.cleaned_data.get("choice") != HAPPENED.name:
            return None
        if len(text.encode()) > limits.RECEIPT_BYTES:
            detail = gettext("A result may be %(limit)d bytes at most.")
            raise forms.ValidationError(detail % {"limit": limits.RECEIPT_BYTES})
        value = parse_json(text) if text[0] in '{["' else text
        try:
            check_storable(value)
        except Invalid as refusal:
            raise forms.ValidationError(refusal.detail) from None
        return value


def decide(actor: Actor, operation_id: UUID, given: dict[str, Any]) -> Choice:
    choice = CHOICES[given["choice"]]
    grounds = {"version": given["version"], "reason": given["reason"]}
    if choice.outcome:
        decisions.resolve(
            actor,
            operation_id,
            outcome=choice.outcome,
            receipt=given["result"],
            allow_retry=choice.allows_retry,
            **grounds,
        )
    else:
        decisions.decide_retry(actor, operation_id, allow=choice.allows_retry, **grounds)
    return choice
