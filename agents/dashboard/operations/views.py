"""The ledger of external effects, and settling those that are in doubt."""

from typing import Any
from uuid import UUID

from django import forms
from django.http import HttpResponse
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django_htmx.http import retarget, trigger_client_event

from agents.access.roles import Right
from agents.core import limits
from agents.core.errors import NotFound
from agents.core.paging import paginate
from agents.dashboard.forms.base import ActionField, DatedFilters, NameField, SubjectField
from agents.dashboard.operations import cases, choices
from agents.dashboard.visit import Visit, page
from agents.execution.checks.running import check_now
from agents.execution.operations import reading
from agents.execution.vocabulary import UNRESOLVED, Outcome
from agents.threads.reading import list_threads

_ROWS = 50


class OperationFilters(DatedFilters):
    outcome = forms.ChoiceField(
        label=gettext_lazy("Outcome"),
        required=False,
        choices=[
            ("", gettext_lazy("All")),
            *Outcome.choices,
            (reading.EVER_UNKNOWN, gettext_lazy("Was unknown")),
        ],
    )
    needs_person = forms.ChoiceField(
        label=gettext_lazy("Needs a person"),
        required=False,
        choices=[("", gettext_lazy("All")), ("1", gettext_lazy("In the Inbox"))],
    )
    action = ActionField(label=gettext_lazy("Action"), required=False, strip=False)
    operation_id = NameField(label=gettext_lazy("Operation ID"), required=False, strip=False)
    task = NameField(label=gettext_lazy("Task"), required=False, strip=False)
    thread = NameField(label=gettext_lazy("Thread"), required=False, strip=False)
    subject = SubjectField(label=gettext_lazy("Subject"), required=False, strip=False)


@page("GET", needs=Right.INSPECT)
def operation_list(visit: Visit) -> HttpResponse:
    filters = OperationFilters(visit.request.GET)
    given = filters.checked()
    rows = reading.list_operations(
        visit.actor,
        operation=given["operation_id"] or None,
        needs_person=True if given["needs_person"] else None,
        since=filters.since,
        before=filters.before,
        **{
            name: given[name] or None for name in ("outcome", "action", "task", "thread", "subject")
        },
    )
    found = paginate(rows.defer("receipt"), cursor=given["cursor"], size=_ROWS)
    return visit.render("operations/list.html", filters=filters, page=found)


@page("GET", needs=Right.INSPECT)
def operation(visit: Visit, id: UUID) -> HttpResponse:
    return _detail(visit, _case(visit, id))


@page("POST", needs=Right.OPERATE)
def decide(visit: Visit, id: UUID) -> HttpResponse:
    def act(given: dict[str, Any]) -> HttpResponse:
        choice = choices.decide(visit.actor, id, given)
        return visit.done(str(choice.done), to=reverse("operation", args=[id]))

    form = choices.DecisionForm.of(visit.request)
    if response := form.submit(act):
        return response
    case = _case(visit, id)
    seen = form.cleaned_data.get("version", case.operation.version)
    is_stale = seen != case.operation.version
    refused = {
        "status": 409 if is_stale else form.http_status,
        "form": form,
        "is_stale": is_stale,
        "decided": case.decided_since(seen),
    }
    if "HX-Request" not in visit.request.headers:
        return _detail(visit, case, **refused)
    card = visit.render("operations/card.html", case=case, **refused)
    return retarget(card, "closest [data-item]")


@page("POST", needs=Right.OPERATE)
def check(visit: Visit, id: UUID) -> HttpResponse:
    check_now(visit.actor, id)
    return visit.done(_("The check has begun."), to=reverse("operation", args=[id]))


@page("GET", needs=Right.INSPECT)
def checking(visit: Visit, id: UUID) -> HttpResponse:
    """Asked again and again while a check runs. At its end, the page is told to refresh."""
    found = reading.get_operation(visit.actor, id)
    nothing = HttpResponse(status=204)
    return nothing if cases.being_checked([found.id]) else trigger_client_event(nothing, "outdated")


def _case(visit: Visit, id: UUID) -> cases.Case:
    for case in cases.cases_for(visit.actor, [reading.get_operation(visit.actor, id)]):
        return case
    raise NotFound


def _detail(visit: Visit, case: cases.Case, **context: Any) -> HttpResponse:
    actor, found = visit.actor, case.operation
    return visit.render(
        "operations/detail.html",
        case=case,
        operation=found,
        is_unresolved=found.outcome in UNRESOLVED,
        thread=list_threads(actor).filter(name=found.thread_name).first(),
        similar=reading.similar_to(actor, found),
        done_later=cases.done_later(actor, found)[: limits.SIMILAR_SHOWN],
        **context,
    )
