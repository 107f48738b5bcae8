"""The Import screen: a file's way from the drop zone, through its preview, to what came of it."""

import io
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from uuid import UUID

from django.http import HttpResponse, JsonResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _
from django_stubs_ext import StrOrPromise

from agents.access.roles import Right
from agents.core.errors import Refusal
from agents.core.paging import paginate
from agents.core.parsing import content_length
from agents.core.responses import as_json
from agents.dashboard.forms.access import AssignForm
from agents.dashboard.forms.base import Filters
from agents.dashboard.transfer.import_forms import OptionsForm, PasteForm
from agents.dashboard.visit import Visit, page
from agents.transfer.formats import known
from agents.transfer.importing import assigning, directing, reports, survey, undoing
from agents.transfer.importing.reports import Report
from agents.transfer.models import Import
from agents.transfer.notes import Level
from agents.transfer.options import Options
from agents.transfer.vocabulary import BUSY, Outcome, State, Thing

_ROWS = 30
_EARLIER_SHOWN = 5
_TONES: dict[str, str] = {
    State.UNREADABLE: "bad",
    State.READY: "warn",
    State.DONE: "good",
    **dict.fromkeys([State.RECEIVING, *BUSY], "accent"),
}


@dataclass(frozen=True)
class Shown:
    """A report, in the words and the order of the page."""

    report: Report

    @property
    def job(self) -> Import:
        return self.report.job

    @property
    def name(self) -> str:
        return self.job.name or _("Unnamed file")

    @property
    def tone(self) -> str:
        return _TONES.get(self.job.state, "")

    @property
    def format(self) -> StrOrPromise:
        format = known.formats().get(self.job.format)
        return format.label if format else ""

    @property
    def is_busy(self) -> bool:
        return self.job.state in (State.RECEIVING, *BUSY)

    @property
    def is_open(self) -> bool:
        return self.job.state in (State.READY, State.UNREADABLE)

    @property
    def can_be_undone(self) -> bool:
        return self.job.state in (State.DONE, State.CANCELLED) and self.job.made.exists()

    @cached_property
    def can_be_assigned(self) -> bool:
        return self.job.state in (State.DONE, State.CANCELLED) and assigning.is_needed(self.job)

    @property
    def kept(self) -> int:
        """How many things its undo left in place."""
        return sum(each.count for each in self.report.problems if each.code == undoing.KEPT)

    @property
    def unassigned_before(self) -> list[Import]:
        """Earlier imports that left conversations with no subject, which this one may have met."""
        earlier = Import.objects.filter(workspace_id=self.job.workspace_id, id__lt=self.job.id)
        found = earlier.filter(state=State.DONE, remarks__code=survey.NO_SUBJECT).distinct()
        return list(filter(assigning.is_needed, found.order_by("-id")[:_EARLIER_SHOWN]))

    @property
    def outcomes(self) -> list[Outcome]:
        """The table's columns: those that have something to count."""
        counts = self.report.counts.values()
        return [outcome for outcome in Outcome if any(row[outcome] for row in counts)]

    @property
    def rows(self) -> list[tuple[StrOrPromise, list[tuple[Outcome, int]]]]:
        return [
            (Thing(thing).label, [(outcome, row[outcome]) for outcome in self.outcomes])
            for thing, row in self.report.counts.items()
        ]

    @property
    def problems(self) -> list[tuple[Level, reports.Problem]]:
        return [(Level(problem.level), problem) for problem in self.report.problems]

    @property
    def more_subjects(self) -> int:
        return len(self.job.mentioned_subjects) - len(self.report.subjects)


@page("GET", "POST", needs=Right.OVERSEE)
def import_list(visit: Visit) -> HttpResponse:
    def paste(given: dict[str, Any]) -> HttpResponse:
        body = given["text"].encode()
        job = directing.upload(
            visit.actor,
            io.BytesIO(body),
            size=len(body),
            name=_("Pasted text"),
            options=_options(subject_id=given["subject_id"] or None),
        )
        return redirect("import", job.id)

    if visit.request.method == "POST":
        visit.actor.require(Right.OPERATE)
    form, cursor = PasteForm.of(visit.request), Filters(visit.request.GET).checked()["cursor"]
    if response := form.submit(paste):
        return response
    found = paginate(directing.list_imports(visit.actor), cursor=cursor, size=_ROWS)
    rows = [Shown(report) for report in reports.describe(found.items)]
    return visit.render(
        "imports/list.html",
        status=form.http_status,
        form=form,
        page=found,
        rows=rows,
        is_busy=any(row.is_busy for row in rows),
    )


@page("POST", needs=Right.OPERATE)
def upload(visit: Visit) -> HttpResponse:
    """For imports.js, which sends the file as the body: a form's would be read before sign-in."""
    request = visit.request
    try:
        job = directing.upload(
            visit.actor,
            request,
            size=content_length(request),
            name=request.GET.get("name", ""),
            options=_options(),
        )
    except Refusal as refusal:
        return as_json(refusal)
    return JsonResponse({"url": reverse("import", args=[job.id])}, status=201)


@page("GET", "POST", needs=Right.OVERSEE)
def one_import(visit: Visit, id: UUID) -> HttpResponse:
    def read_again(given: dict[str, Any]) -> HttpResponse:
        directing.read_again(visit.actor, id, given, start="start" in visit.request.POST)
        return redirect("import", id)

    if visit.request.method == "POST":
        visit.actor.require(Right.OPERATE)
    [report] = reports.describe([directing.get_import(visit.actor, id)])
    form = OptionsForm.of(visit.request, initial=report.job.options, leading=_leading(report))
    return form.submit(read_again) or visit.render(
        "imports/detail.html",
        status=form.http_status,
        shown=Shown(report),
        form=form,
        failed_job=report.error and report.error.code == reports.JOB_FAILED,
    )


@page("POST", needs=Right.OPERATE)
def start(visit: Visit, id: UUID) -> HttpResponse:
    directing.start(visit.actor, id)
    return visit.done(_("The import has started."), to=reverse("import", args=[id]))


@page("POST", needs=Right.OPERATE)
def cancel(visit: Visit, id: UUID) -> HttpResponse:
    directing.cancel(visit.actor, id)
    return visit.done(_("The import was stopped."), to=reverse("import", args=[id]))


@page("GET", "POST", needs=Right.OPERATE)
def assign(visit: Visit, id: UUID) -> HttpResponse:
    def submit(given: dict[str, Any]) -> HttpResponse:
        directing.assign(visit.actor, id, subject=given["subject_id"])
        return visit.go(_("The import is being assigned."), to=reverse("import", args=[id]))

    directing.get_import(visit.actor, id)
    form = AssignForm.of(visit.request)
    return form.submit(submit) or visit.render_form(
        form,
        title=_("Say whose it is"),
        intro=_(
            "The conversations and facts that this import stored with no subject become this "
            "subject's. The import can still be undone afterwards."
        ),
        submit=_("Assign"),
    )


@page("POST", needs=Right.OPERATE)
def undo(visit: Visit, id: UUID) -> HttpResponse:
    directing.undo(visit.actor, id)
    return visit.done(_("The import is being undone."), to=reverse("import", args=[id]))


def _options(**given: Any) -> Options:
    """Someone who typed a date into a spreadsheet meant it in their own time zone."""
    return Options(timezone=timezone.get_current_timezone_name(), **given)


def _leading(report: Report) -> set[str]:
    """The options that matter for this file."""
    if report.error:
        return {report.error.option}
    names = {"subject_id"}
    names |= {"shared"} if Thing.MEMORIES in report.counts else set()
    return names | ({"consolidate"} if Thing.MESSAGES in report.counts else set())
