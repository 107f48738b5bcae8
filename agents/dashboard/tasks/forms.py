"""What the pages of tasks and artifacts take."""

from django import forms
from django.utils.translation import gettext_lazy as _

from agents.core import limits
from agents.dashboard.forms.base import Filters, Form, NameField, SubjectField, TextField
from agents.execution.vocabulary import TaskStatus

ASKING = "needs_person"


class TaskFilters(Filters):
    status = forms.ChoiceField(
        label=_("Status"),
        required=False,
        choices=[("", _("All")), (ASKING, _("Waiting for a person")), *TaskStatus.choices],
    )
    subject = SubjectField(label=_("Subject"), required=False, strip=False)
    thread = NameField(label=_("Thread"), required=False, strip=False)
    owner = NameField(label=_("Owner"), required=False, strip=False)
    run_id = NameField(label=_("Run"), required=False, strip=False)


class ArtifactFilters(Filters):
    task = NameField(label=_("Task"), required=False, strip=False)
    subject = SubjectField(label=_("Subject"), required=False, strip=False)
    thread = NameField(label=_("Thread"), required=False, strip=False)


class LineFilters(Filters):
    q = forms.CharField(required=False, max_length=limits.QUERY_CHARS, strip=False)
    start = forms.IntegerField(label=_("From line"), required=False, min_value=1)


class Versioned(Form):
    state_version = forms.IntegerField(widget=forms.HiddenInput, min_value=1, max_value=2**31 - 1)


class AnswerForm(Versioned):
    asked = forms.CharField(required=False, widget=forms.HiddenInput)
    answer = TextField(max_length=limits.TASK_TEXT_CHARS)


class CancelForm(Versioned):
    reason = TextField(
        label=_("Reason"),
        help_text=_("It goes into the task's journal, where the agent can read it."),
        max_length=limits.REASON_CHARS,
        widget=forms.Textarea(attrs={"rows": 3, "autofocus": True}),
    )
    anyway = forms.BooleanField(required=False, widget=forms.HiddenInput)
