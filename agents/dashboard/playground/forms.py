"""What the playground takes."""

from django import forms
from django.utils.translation import gettext_lazy as _

from agents.core import limits, scopes
from agents.dashboard.forms.base import Filters, NameField, SubjectField, TextField
from agents.dashboard.playground.chatting import Window

SUBJECT = "playground"
WINDOW = Window(turns=3, budget_tokens=2_000)


class Setup(Filters):
    """It travels in the URL. Whatever is left empty is as in the last turn, or else the default."""

    subject = SubjectField(label=_("Subject"), required=False, strip=False)
    scope = NameField(label=_("Scope"), required=False)
    window = forms.IntegerField(
        label=_("Window in turns"), required=False, min_value=0, max_value=limits.PLAYGROUND_TURNS
    )
    budget = forms.IntegerField(
        label=_("Budget in tokens"),
        required=False,
        min_value=1,
        max_value=limits.CONTEXT_TOKENS_MAX,
    )

    def clean_subject(self) -> str:
        name: str = self.cleaned_data["subject"]
        return name if name.strip() else SUBJECT

    def clean_scope(self) -> str:
        return scopes.normalise(self.cleaned_data["scope"])

    def chosen(self, otherwise: Window = WINDOW) -> Window:
        given = self.checked()
        turns = otherwise.turns if given["window"] is None else given["window"]
        return Window(turns, given["budget"] or otherwise.budget_tokens)


class Press(Setup):
    """A button's request. Its token is the same if it is sent again."""

    token = forms.CharField(max_length=limits.LABEL_CHARS)
    again = forms.BooleanField(required=False)


class Saying(Press):
    text = TextField(label=_("Message"), max_length=limits.PLAYGROUND_MESSAGE_CHARS)
    confirmed = forms.BooleanField(required=False)
