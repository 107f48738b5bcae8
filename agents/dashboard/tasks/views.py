"""Tasks: where each stands and how it got there, answering it and cancelling it."""

from typing import Any
from uuid import UUID

from django.db.models import Q
from django.http import HttpResponse
from django.urls import reverse
from django.utils.translation import gettext as _
from django_htmx.http import retarget

from agents.access.roles import Right
from agents.core.paging import paginate
from agents.dashboard.forms.base import Filters
from agents.dashboard.tasks import telling
from agents.dashboard.tasks.forms import ASKING, AnswerForm, CancelForm, TaskFilters, Versioned
from agents.dashboard.visit import Visit, page
from agents.execution.artifacts import reading as artifacts
from agents.execution.checks.asking import ERROR_LABELS
from agents.execution.models import Task
from agents.execution.operations import reading as operations
from agents.execution.tasks import reading, resuming, transitions
from agents.execution.vocabulary import UNRESOLVED, TaskAct, TaskStatus
from agents.threads.reading import list_threads

_ROWS = 50
_SHOWN = 10


@page("GET", needs=Right.INSPECT)
def task_list(visit: Visit) -> HttpResponse:
    filters = TaskFilters(visit.request.GET)
    given = filters.checked()
    is_asking = given["status"] == ASKING
    rows = reading.list_tasks(
        visit.actor,
        status=None if is_asking else given["status"] or None,
        needs_person=is_asking or None,
        **{name: given[name] or None for name in ("subject", "thread", "owner", "run_id")},
    )
    if given["q"]:
        rows = rows.filter(Q(name__icontains=given["q"]) | Q(goal__icontains=given["q"]))
    rows = rows.defer("scratchpad", "external_refs")
    found = paginate(rows, cursor=given["cursor"], size=_ROWS)
    return visit.render(
        "tasks/list.html", filters=filters, page=found, rows=reading.describe(found.items)
    )


@page("GET", needs=Right.INSPECT)
def task(visit: Visit, id: UUID) -> HttpResponse:
    return _detail(visit, reading.get_task(visit.actor, id))


@page("GET", needs=Right.INSPECT)
def journal(visit: Visit, id: UUID) -> HttpResponse:
    found = reading.get_task(visit.actor, id)
    cursor = Filters(visit.request.GET).checked()["cursor"]
    events = paginate(telling.newest_first(found), cursor=cursor, size=_ROWS)
    entries = telling.entries(visit.actor, events.items)
    return visit.render("tasks/journal.html", task=found, page=events, entries=entries)


@page("POST", needs=Right.INSPECT)
def resume_check(visit: Visit, id: UUID) -> HttpResponse:
    """Only on request, since it reads files and calls other systems."""
    report = resuming.check_resume(visit.actor, id)
    context: dict[str, Any] = {
        "report": report,
        "intact": sum(file.condition == "intact" for file in report.artifacts),
        "files": [file for file in report.artifacts if file.condition != "intact"],
        "objects": [
            (found, ERROR_LABELS.get(found.why_unchecked or "")) for found in report.objects
        ],
    }
    if "HX-Request" not in visit.request.headers:
        return _detail(visit, report.task, **context)
    shown = visit.render("tasks/resume.html", task=report.task, **context)
    return retarget(shown, "previous [data-resume]")


@page("POST", needs=Right.OPERATE)
def answer(visit: Visit, id: UUID) -> HttpResponse:
    def act(given: dict[str, Any]) -> HttpResponse:
        transitions.answer(visit.actor, id, **given)
        return visit.done(_("Answered. The agent can read it now."), to=reverse("task", args=[id]))

    form = AnswerForm.of(visit.request)
    if response := form.submit(act):
        return response
    found = reading.get_task(visit.actor, id)
    refused = _refused(visit, found, form)
    if "HX-Request" not in visit.request.headers:
        return _detail(visit, found, **refused)
    card = visit.render("tasks/card.html", task=found, **refused)
    return retarget(card, "closest [data-item]")


@page("GET", "POST", needs=Right.OPERATE)
def cancel(visit: Visit, id: UUID) -> HttpResponse:
    def act(given: dict[str, Any]) -> HttpResponse:
        transitions.transition(
            visit.actor,
            id,
            state_version=None if given["anyway"] else given["state_version"],
            status=TaskStatus.CANCELLED,
            reason=given["reason"],
        )
        return visit.done(_("The task is cancelled."), to=reverse("task", args=[id]))

    form = CancelForm.of(visit.request)
    if response := form.submit(act):
        return response
    found = reading.get_task(visit.actor, id)
    unresolved = operations.visible(visit.actor).filter(task=found, outcome__in=UNRESOLVED)
    return visit.render(
        "tasks/cancel.html",
        task=found,
        operations=unresolved.defer("arguments", "receipt")[:_SHOWN],
        **_refused(visit, found, form),
    )


def _refused(visit: Visit, found: Task, form: Versioned) -> dict[str, Any]:
    seen = form.cleaned_data.get("state_version") if form.is_bound else None
    changes = telling.changes_since(visit.actor, found, seen) if seen else []
    return {"status": form.http_status, "form": form, "changes": changes}


def _detail(visit: Visit, found: Task, **context: Any) -> HttpResponse:
    actor = visit.actor
    its_operations = operations.visible(actor).filter(task=found).defer("arguments", "receipt")
    ending = found.events.filter(act=TaskAct.TRANSITION).order_by("-number")
    return visit.render(
        "tasks/detail.html",
        task=found,
        row=reading.describe([found])[0],
        end_reason=found.is_finished and ending.values_list("reason", flat=True).first(),
        thread=list_threads(actor).filter(name=found.thread_name).first(),
        periods=telling.periods(found),
        entries=telling.entries(actor, list(telling.newest_first(found)[:_SHOWN])),
        own_entries=telling.own_entries(found),
        operations=paginate(its_operations, size=_SHOWN),
        artifacts=paginate(artifacts.visible(actor).filter(task=found), size=_SHOWN),
        **context,
    )
