"""The forms about people, keys and the workspace."""

from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy
from django_stubs_ext import StrOrPromise

from agents.access.roles import KEY_ROLES, Role
from agents.core import limits
from agents.dashboard.forms.base import VERBATIM, Form, SubjectField
from agents.memory.vocabulary import APPROVABLE


def _email(*, autofocus: bool = False) -> forms.EmailField:
    widget = forms.EmailInput(attrs={"autocomplete": "username", "autofocus": autofocus})
    return forms.EmailField(label=_("E-mail address"), max_length=254, widget=widget)


def _password(label: StrOrPromise, autocomplete: str, *, required: bool = True) -> forms.CharField:
    is_new = autocomplete == "new-password"
    return forms.CharField(
        label=label,
        help_text=_("Ten characters or more.") if is_new else "",
        required=required,
        strip=False,
        max_length=limits.PASSWORD_MAX_CHARS,
        widget=forms.PasswordInput(attrs={"autocomplete": autocomplete}),
    )


def _own_name() -> forms.CharField:
    return forms.CharField(label=_("Your name"), required=False, max_length=limits.LABEL_CHARS)


class EmailForm(Form):
    email = _email(autofocus=True)


class SignInForm(EmailForm):
    password = _password(_("Password"), "current-password")


class PasswordForm(Form):
    password = _password(_("Password"), "current-password")


class NewPasswordForm(Form):
    password = _password(_("New password"), "new-password")


class NewAccountForm(Form):
    name = _own_name()
    password = _password(_("Choose a password"), "new-password")


class AccountForm(Form):
    name = _own_name()
    email = _email()
    password = _password(_("New password"), "new-password", required=False)
    current_password = _password(_("Current password"), "current-password", required=False)


class RoleForm(Form):
    role = forms.ChoiceField(
        label=_("Role"),
        widget=forms.RadioSelect,
        initial=Role.OPERATOR,
        choices=[
            (Role.MEMBER, _("Member: sees and changes only what is known about them")),
            (Role.READER, _("Reader: sees the whole workspace, changes nothing")),
            (Role.OPERATOR, _("Operator: also corrects, decides and erases")),
            (Role.ADMIN, _("Admin: also manages people, keys and settings")),
        ],
    )
    subject_id = SubjectField(
        label=_("Subject"),
        required=False,
        empty_value=None,
        help_text=_("For a member only: the subject_id that agents use for this person."),
    )


class InvitationForm(RoleForm, EmailForm):
    pass


class KeyForm(Form):
    name = forms.CharField(
        label=_("Label"),
        max_length=limits.LABEL_CHARS,
        widget=forms.TextInput(attrs={"autofocus": True}),
    )
    role = forms.ChoiceField(label=_("Role"), choices=[(r.value, r.label) for r in KEY_ROLES])
    subject_id = SubjectField(
        label=_("Subject"),
        required=False,
        empty_value=None,
        help_text=_("An agent's key can be confined to one subject."),
    )
    may_issue_review_links = forms.BooleanField(label=_("May issue review links"), required=False)


class DaysField(forms.IntegerField):
    def __init__(self, **options: Any) -> None:
        super().__init__(min_value=1, max_value=limits.RETENTION_DAYS_MAX, **options)
        if not self.required:
            self.widget.attrs["placeholder"] = pgettext_lazy("retention", "Never")


class RetentionForm(Form):
    evidence_kinds = forms.MultipleChoiceField(
        label=_("New memories wait for a person's approval when they are"),
        required=False,
        widget=forms.CheckboxSelectMultiple,
        choices=[(kind.value, kind.label) for kind in APPROVABLE],
    )
    context_days = DaysField(
        label=_("Delete contexts after, in days"),
        help_text=_("They show what a model was given. No agent needs them to go on."),
    )
    checkpoint_days = DaysField(
        label=_("Delete checkpoints after, in days"),
        required=False,
        help_text=_(
            "A thread's latest state always stays, with any question that waits. So does its "
            "transcript."
        ),
    )
    archive_after_days = DaysField(
        label=_("Archive idle threads after, in days"),
        required=False,
        help_text=_(
            "365 suits most workspaces. An archived thread is compressed and leaves search, and "
            "comes back whole when it is used."
        ),
    )


class WorkspaceForm(Form):
    name = forms.CharField(label=_("Workspace name"), max_length=limits.LABEL_CHARS)


class EraseWorkspaceForm(Form):
    workspace = forms.CharField(
        label=_("To confirm, type the workspace's name"),
        max_length=limits.LABEL_CHARS,
        widget=forms.TextInput(attrs=VERBATIM),
    )


class AssignForm(Form):
    subject_id = SubjectField(label=_("Subject"), help_text=_("A new name creates a subject."))


class MergeForm(Form):
    into = SubjectField(label=_("Merge into the subject"))
