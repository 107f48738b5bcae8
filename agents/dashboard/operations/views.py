"""The ledger of external effects."""

from uuid import UUID

from django.http import HttpResponse

from agents.core.paging import paginate
from agents.dashboard.visit import Visit, page
from agents.execution.operations import reading


@page("GET")
def operation_list(visit: Visit) -> HttpResponse:
    found = paginate(reading.list_operations(visit.actor), cursor=None, size=50)
    return visit.render("operations/list.html", page=found)


@page("GET")
def operation(visit: Visit, id: UUID) -> HttpResponse:
    return visit.render("operations/detail.html", operation=reading.get_operation(visit.actor, id))
