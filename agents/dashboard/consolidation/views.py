"""The Consolidation screen: each run, stage by stage."""

from uuid import UUID

from django import forms
from django.http import HttpResponse
from django.urls import reverse
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from agents.access.roles import Right
from agents.consolidation import asked, reading
from agents.consolidation.vocabulary import RunStatus
from agents.core.errors import Conflict, Invalid
from agents.core.paging import paginate
from agents.dashboard.consolidation import failures, telling
from agents.dashboard.forms.base import Filters, NameField, SubjectField
from agents.dashboard.visit import Link, Visit, page
from agents.inference import llm
from agents.threads.reading import get_thread

_ROWS = 30
_DECISIONS = 100


class RunFilters(Filters):
    subject = SubjectField(label=_("Subject"), required=False, strip=False)
    thread = NameField(label=_("Thread"), required=False, strip=False)
    show = forms.ChoiceField(
        label=_("Show"),
        required=False,
        choices=[("", _("All")), ("changed", _("Found something")), ("failed", _("Failed"))],
    )


class RunNow(forms.Form):
    thread = forms.UUIDField(required=False)
    again = forms.BooleanField(required=False)
    rules_only = forms.BooleanField(required=False)


@page("GET", needs=Right.INSPECT)
def run_list(visit: Visit) -> HttpResponse:
    filters = RunFilters(visit.request.GET)
    given = filters.checked()
    runs = reading.list_runs(
        visit.actor,
        subject=given["subject"] or None,
        thread=given["thread"] or None,
        status=RunStatus.FAILED if given["show"] == "failed" else None,
        changed=True if given["show"] == "changed" else None,
    )
    found = paginate(runs, cursor=given["cursor"], size=_ROWS)
    return visit.render(
        "consolidation/list.html",
        filters=filters,
        page=found,
        rows=[(run, telling.tally(run)) for run in found.items],
        backlog=telling.backlog(visit.actor),
        llm=llm.state(visit.actor.workspace_id),
    )


@page("GET", needs=Right.INSPECT)
def run(visit: Visit, id: UUID) -> HttpResponse:
    shown, cursor = reading.get_run(visit.actor, id), Filters(visit.request.GET).checked()["cursor"]
    found = paginate(reading.list_decisions(visit.actor, id), cursor=cursor, size=_DECISIONS)
    return visit.render(
        "consolidation/detail.html",
        run=shown,
        steps=telling.steps(shown),
        page=found,
        passages=telling.passages(visit.actor, shown, found.items),
        sequel=failures.sequel_of(visit.actor, shown),
        has_model=llm.state(visit.actor.workspace_id).status != "off",
    )


@page("POST", needs=Right.OPERATE)
def run_now(visit: Visit) -> HttpResponse:
    form = RunNow(visit.request.POST)
    if not form.is_valid():
        raise Invalid(gettext("The request could not be read."))
    given, back = form.cleaned_data, reverse("consolidation")
    name = get_thread(visit.actor, given["thread"]).name if given["thread"] else None
    queued = [one.id for one in asked.request(visit.actor, thread=name, again=given["again"])]
    if not queued:
        return visit.done(gettext("No messages are waiting."), to=back)
    waited = asked.wait_for(queued, rules_only=given["rules_only"])
    if waited.status == asked.Standing.FAILED:
        raise Conflict(waited.detail)
    latest = reading.list_runs(visit.actor).filter(thread__in=queued).first()
    link = Link(gettext("See the run"), reverse("run", args=[latest.id])) if latest else None
    return visit.done(waited.detail or gettext("The messages were read."), to=back, link=link)
