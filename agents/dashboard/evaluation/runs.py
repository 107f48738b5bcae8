"""The Evaluations screen: the list of runs, one run, and several side by side."""

from uuid import UUID

from django.http import HttpResponse
from django.urls import reverse
from django.utils.translation import gettext as _

from agents.access.roles import Right
from agents.core import limits
from agents.core.paging import paginate
from agents.dashboard.evaluation import comparing
from agents.dashboard.evaluation.forms import ComparisonFilters
from agents.dashboard.evaluation.showing import Shown
from agents.dashboard.evaluation.starting import llm_name
from agents.dashboard.forms.base import Filters
from agents.dashboard.visit import Visit, page
from agents.evaluation import directing, reading

_ROWS = 30


@page("GET", needs=Right.OVERSEE)
def run_list(visit: Visit) -> HttpResponse:
    cursor = Filters(visit.request.GET).checked()["cursor"]
    found = paginate(reading.list_evaluations(visit.actor), cursor=cursor, size=_ROWS)
    return visit.render(
        "evaluations/list.html",
        page=found,
        rows=list(map(Shown, found.items)),
        llm=llm_name(),
        most_compared=limits.EVALUATIONS_COMPARED,
    )


@page("GET", needs=Right.OVERSEE)
def run(visit: Visit, id: UUID) -> HttpResponse:
    shown = Shown(reading.get_evaluation(visit.actor, id))
    return visit.render("evaluations/run.html", shown=shown)


@page("GET", needs=Right.OVERSEE)
def compare(visit: Visit) -> HttpResponse:
    given = ComparisonFilters(visit.request.GET).checked()
    comparison = comparing.compare(visit.actor, given["item"], given["arm"])
    return visit.render("evaluations/compare.html", comparison=comparison)


@page("POST", needs=Right.OPERATE)
def cancel(visit: Visit, id: UUID) -> HttpResponse:
    directing.cancel(visit.actor, id)
    return visit.done(_("The run is cancelled."), to=reverse("evaluation", args=[id]))


@page("POST", needs=Right.OPERATE)
def resume(visit: Visit, id: UUID) -> HttpResponse:
    directing.resume(visit.actor, id)
    return visit.done(_("The run goes on."), to=reverse("evaluation", args=[id]))


@page("POST", needs=Right.OPERATE)
def delete(visit: Visit, id: UUID) -> HttpResponse:
    directing.delete(visit.actor, id)
    return visit.go(_("The run is deleted."), to=reverse("evaluations"))
