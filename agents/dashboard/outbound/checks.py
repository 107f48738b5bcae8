"""An admin's pages for HTTP checks."""

from typing import Any
from uuid import UUID

from django.conf import settings
from django.http import HttpResponse
from django.urls import reverse
from django.utils.translation import gettext as _

from agents.access.roles import Right
from agents.dashboard.outbound.forms import CheckForm
from agents.dashboard.outbound.showing import show_form
from agents.dashboard.visit import Visit, page
from agents.execution.checks import configuring


@page("GET")
def check_list(visit: Visit) -> HttpResponse:
    checks = configuring.list_checks(visit.actor).order_by("action")
    return visit.render("settings/checks.html", checks=checks, hosts=settings.OUTBOUND_HOSTS)


@page("GET", "POST", needs=Right.ADMINISTER)
def create(visit: Visit) -> HttpResponse:
    def save(given: dict[str, Any]) -> HttpResponse:
        configuring.create_check(visit.actor, **given)
        return visit.done(_("Saved."), to=reverse("checks"))

    form = CheckForm.of(visit.request, initial={"action": visit.request.GET.get("action")})
    return form.submit(save) or show_form(visit, form, _("New check"), _("Add the check"))


@page("GET", "POST")
def edit(visit: Visit, id: UUID) -> HttpResponse:
    def save(given: dict[str, Any]) -> HttpResponse:
        configuring.update_check(visit.actor, id, **given)
        return visit.done(_("Saved."), to=reverse("checks"))

    check = configuring.get_check(visit.actor, id)
    form = CheckForm.of(visit.request, check=check)
    title = _("Check for %(action)s") % {"action": check.action}
    return form.submit(save) or show_form(visit, form, title, _("Save"))


@page("POST")
def remove(visit: Visit, id: UUID) -> HttpResponse:
    configuring.remove_check(visit.actor, id)
    return visit.done(_("The check is removed."), to=reverse("checks"))
