"""An admin's page: what needs approval, and how long things are kept."""

from typing import Any

from django.http import HttpResponse
from django.urls import reverse
from django.utils.translation import gettext as _

from agents.access import workspaces
from agents.access.roles import Right
from agents.archives.retention import Forecast, forecast
from agents.dashboard.forms.access import RetentionForm
from agents.dashboard.visit import Visit, page

_TIMES = ("context_days", "checkpoint_days", "archive_after_days")


@page("GET", "POST", needs=Right.ADMINISTER)
def approval_and_retention(visit: Visit) -> HttpResponse:
    """A shorter time that would take something is saved only once the admin has seen how much."""

    def save(given: dict[str, Any]) -> HttpResponse:
        times = {name: given[name] for name in _TIMES}
        shorter = {name: days for name, days in times.items() if _is_shorter(days, held[name])}
        taken, asked = forecast(visit.actor, **shorter), str(shorter)
        if taken != Forecast() and visit.request.POST.get("shown") != asked:
            return show(taken=taken, shown=asked)
        workspaces.configure(visit.actor, needs_approval=given["evidence_kinds"], **times)
        return visit.done(_("Saved."), to=reverse("approval"))

    def show(**warning: object) -> HttpResponse:
        return visit.render(
            "settings/retention.html", status=form.http_status, form=form, **warning
        )

    held = {name: getattr(visit.workspace, name) for name in _TIMES}
    initial = {"evidence_kinds": visit.workspace.needs_approval, **held}
    form = RetentionForm.of(visit.request, initial=initial)
    return form.submit(save) or show()


def _is_shorter(days: int | None, before: int | None) -> bool:
    return days is not None and (before is None or days < before)
