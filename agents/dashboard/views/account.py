"""What a person does outside any one workspace: their account, and a new workspace."""

from typing import Any

from django.contrib.auth import update_session_auth_hash
from django.http import HttpResponse
from django.urls import reverse
from django.utils.translation import gettext as _

from agents.access import accounts, workspaces
from agents.access.models import User
from agents.core.errors import Forbidden
from agents.core.responses import with_retry_after
from agents.dashboard.forms.access import AccountForm, WorkspaceForm
from agents.dashboard.visit import Visit, become, page


@page("GET", "POST")
def account(visit: Visit) -> HttpResponse:
    def save(given: dict[str, Any]) -> HttpResponse:
        accounts.update_account(user, **given)
        update_session_auth_hash(visit.request, user)
        return visit.go(_("Saved."), to=reverse("home"))

    user = _account_holder(visit)
    form = AccountForm.of(visit.request, initial={"name": user.name, "email": user.email})
    intro = ""
    if not user.has_usable_password():
        del form.fields["current_password"]
        intro = _("Set your address and a password to sign in without a link.")
    response = form.submit(save) or visit.render_form(
        form,
        title=_("Your account"),
        intro=intro,
        submit=_("Save"),
    )
    return with_retry_after(response, form.refusal)


@page("GET", "POST")
def new_workspace(visit: Visit) -> HttpResponse:
    def create(given: dict[str, Any]) -> HttpResponse:
        workspace = workspaces.create_workspace(user, **given)
        become(visit.request, workspace_id=workspace.id)
        return visit.go(_("The workspace is ready."), to=reverse("home"))

    user = _account_holder(visit)
    workspaces.require_owner(user)
    form = WorkspaceForm.of(visit.request)
    return form.submit(create) or visit.render_form(
        form,
        title=_("New workspace"),
        intro=_("A workspace has its own subjects, memories, keys and people."),
        submit=_("Create"),
    )


def _account_holder(visit: Visit) -> User:
    if visit.through_link or visit.user is None:
        raise Forbidden(_("You came in through a review link, which has no account."))
    return visit.user
