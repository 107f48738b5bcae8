"""Saving a correction as a case, and the page of saved cases."""

from typing import Any
from uuid import UUID

from django.http import HttpResponse
from django.urls import reverse
from django.utils.translation import gettext as _

from agents.access.roles import Right
from agents.core.paging import paginate
from agents.dashboard.forms.base import Filters
from agents.dashboard.saved_cases.forms import CaseForm
from agents.dashboard.visit import Link, Visit, go_to, page
from agents.evaluation import directing
from agents.evaluation.saved import keeping, results

_ROWS = 50


@page("POST", needs=Right.OPERATE)
def save(visit: Visit, id: UUID) -> HttpResponse:
    saved, is_new = keeping.save_case(visit.actor, id)
    text = _("Saved as a case.") if is_new else _("This correction is saved as a case already.")
    url = reverse("saved-case", args=[saved.id])
    if "HX-Request" not in visit.request.headers:
        return visit.go(text, to=url)
    return visit.done(text, to=url, link=Link(_("Open the case"), url))


@page("GET", needs=Right.OVERSEE)
def case_list(visit: Visit) -> HttpResponse:
    cursor = Filters(visit.request.GET).checked()["cursor"]
    found = paginate(keeping.list_cases(visit.actor), cursor=cursor, size=_ROWS)
    latest = results.latest_of(found.items)
    rows = [(saved, latest.get(saved.id)) for saved in found.items]
    return visit.render("saved_cases/list.html", page=found, rows=rows)


@page("GET", "POST", needs=Right.OVERSEE)
def case(visit: Visit, id: UUID) -> HttpResponse:
    def change(given: dict[str, Any]) -> HttpResponse:
        keeping.change_case(visit.actor, id, **given)
        return visit.done(_("The case is changed."), to=reverse("saved-cases"))

    if visit.request.method == "POST":
        visit.actor.require(Right.OPERATE)
    saved = keeping.get_case(visit.actor, id)
    initial = {name: getattr(saved.replay, name) for name in CaseForm.base_fields}
    form = CaseForm.of(visit.request, initial=initial)
    return form.submit(change) or visit.render(
        "saved_cases/detail.html",
        status=form.http_status,
        form=form,
        saved=saved,
        result=results.latest_of([saved]).get(id),
    )


@page("POST", needs=Right.OPERATE)
def delete(visit: Visit, id: UUID) -> HttpResponse:
    keeping.delete_case(visit.actor, id)
    return visit.go(_("The case is deleted."), to=reverse("saved-cases"))


@page("POST", needs=Right.OPERATE)
def run(visit: Visit) -> HttpResponse:
    if not keeping.list_cases(visit.actor).exists():
        return go_to(visit.request, reverse("saved-cases"))  # It says how to save one.
    evaluation = directing.start(visit.actor, keeping.suite_of(visit.actor), {})
    return visit.go(
        _("The saved cases are being run."), to=reverse("evaluation", args=[evaluation.id])
    )
