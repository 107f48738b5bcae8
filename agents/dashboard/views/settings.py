"""An admin's pages: keys and people."""

from typing import Any
from uuid import UUID

from django.http import HttpResponse
from django.urls import reverse
from django.utils.translation import gettext as _

from agents.access import keys, links, people
from agents.access.models import Purpose, User
from agents.access.roles import Right
from agents.core.paging import paginate
from agents.dashboard.forms import access as forms
from agents.dashboard.forms.base import Filters
from agents.dashboard.views.secrets import show_once
from agents.dashboard.visit import Visit, page


@page("GET")
def key_list(visit: Visit) -> HttpResponse:
    cursor = Filters(visit.request.GET).checked()["cursor"]
    found = paginate(keys.list_keys(visit.actor), cursor=cursor)
    return visit.render("settings/keys.html", page=found)


@page("GET", "POST", needs=Right.ADMINISTER)
def create_key(visit: Visit) -> HttpResponse:
    def create(given: dict[str, Any]) -> HttpResponse:
        new = keys.create_key(visit.actor, subject=given.pop("subject_id"), **given)
        intro = _("Give it to the agent as MEMORYADMIN_API_KEY.")
        return show_once(visit, title=_("Your new key"), intro=intro, secret=new.secret)

    form = forms.KeyForm.of(visit.request)
    return form.submit(create) or visit.render_form(
        form,
        title=_("New key"),
        submit=_("Create the key"),
    )


@page("POST")
def revoke_key(visit: Visit, id: UUID) -> HttpResponse:
    keys.revoke_key(visit.actor, id)
    return visit.done(_("The key is revoked."), to=reverse("keys"))


@page("GET")
def person_list(visit: Visit) -> HttpResponse:
    cursor = Filters(visit.request.GET).checked()["cursor"]
    return visit.render(
        "settings/people.html",
        page=paginate(people.list_people(visit.actor).exclude(user__is_owner=True), cursor=cursor),
        owner=User.objects.filter(is_owner=True).first(),
        invitations=links.list_live(visit.actor, Purpose.INVITATION)[:100],
    )


@page("GET", "POST", needs=Right.ADMINISTER)
def invite(visit: Visit) -> HttpResponse:
    def issue(given: dict[str, Any]) -> HttpResponse:
        new = people.invite(visit.actor, subject=given.pop("subject_id"), **given)
        intro = _("Send it to %(email)s.") % {"email": given["email"]}
        return show_once(visit, title=_("Invitation link"), intro=intro, link=new)

    form = forms.InvitationForm.of(visit.request)
    return form.submit(issue) or visit.render_form(
        form,
        title=_("Invite a person"),
        submit=_("Create the link"),
    )


@page("POST")
def revoke_invitation(visit: Visit, id: UUID) -> HttpResponse:
    links.revoke_link(visit.actor, id, purpose=Purpose.INVITATION)
    return visit.done(_("The link is revoked."), to=reverse("people"))


@page("GET", "POST")
def change_role(visit: Visit, id: UUID) -> HttpResponse:
    def change(given: dict[str, Any]) -> HttpResponse:
        people.change_role(visit.actor, id, role=given["role"], subject=given["subject_id"])
        return visit.done(_("Saved."), to=reverse("people"))

    person = people.get_person(visit.actor, id)
    initial = {"role": person.role, "subject_id": person.subject and person.subject.name}
    form = forms.RoleForm.of(visit.request, initial=initial)
    return form.submit(change) or visit.render_form(form, title=person.user.label, submit=_("Save"))


@page("POST")
def remove_person(visit: Visit, id: UUID) -> HttpResponse:
    people.remove_person(visit.actor, id)
    return visit.done(_("The person is removed."), to=reverse("people"))


@page("POST")
def issue_reset_link(visit: Visit, id: UUID) -> HttpResponse:
    new = people.issue_reset_link(visit.actor, id)
    intro = _("Whoever opens it sets a new password for this account.")
    return show_once(visit, title=_("Password reset link"), intro=intro, link=new)
