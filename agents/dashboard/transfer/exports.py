"""The Export page."""

from typing import Any, cast
from uuid import UUID

from django import forms
from django.http import HttpResponse
from django.urls import reverse
from django.utils.translation import get_language, gettext_lazy
from django.utils.translation import gettext as _

from agents.access.audit import party_names
from agents.access.roles import Right
from agents.core import limits
from agents.core.errors import Invalid, NotFound
from agents.core.paging import paginate
from agents.dashboard.forms.base import Filters, Form, SubjectField
from agents.dashboard.visit import Visit, page
from agents.dashboard.words import party_label
from agents.transfer.exporting import downloading, requesting
from agents.transfer.exporting.vocabulary import UNFINISHED, Delimiter, Format
from agents.transfer.models import Export
from agents.transfer.vocabulary import Thing

_ROWS = 25
_COUNTED = (Thing.MEMORIES, Thing.THREADS, Thing.TASKS)
_FORMATS = {
    Format.ARCHIVE.value: gettext_lazy("Archive: everything with its history, to keep or to move"),
    Format.CSV.value: gettext_lazy("CSV: the memories as a table, for a spreadsheet"),
    Format.MARKDOWN.value: gettext_lazy("Markdown: the memories in use, to edit and import back"),
}


class ExportForm(Form):
    subject_id = SubjectField(
        label=gettext_lazy("Subject"),
        help_text=gettext_lazy("Leave it empty to export the whole workspace."),
        required=False,
        strip=False,
    )
    format = forms.ChoiceField(
        label=gettext_lazy("Format"), choices=_FORMATS, widget=forms.RadioSelect
    )
    delimiter = forms.ChoiceField(
        label=gettext_lazy("Between the columns of a CSV file"),
        choices=Delimiter.choices,
        required=False,
    )
    more = ("delimiter",)


@page("GET", "POST", needs=Right.OVERSEE)
def exports(visit: Visit) -> HttpResponse:
    def ask(given: dict[str, Any]) -> HttpResponse:
        try:
            requesting.request_export(
                visit.actor,
                subject=given["subject_id"] or None,
                format=given["format"],
                delimiter=given["delimiter"] if given["format"] == Format.CSV else None,
            )
        except NotFound:
            raise Invalid(_("No subject has this name."), field="subject_id") from None
        # The subject stays in the form, or a second format would export the whole workspace.
        same = {"subject": given["subject_id"]} if given["subject_id"] else None
        return visit.go(_("The export has been started."), to=reverse("exports", query=same))

    initial = {
        "subject_id": visit.request.GET.get("subject", ""),
        "format": Format.ARCHIVE,
        "delimiter": Delimiter.SEMICOLON if get_language() == "ru" else Delimiter.COMMA,
    }
    form = ExportForm.of(visit.request, initial=initial)
    return form.submit(ask) or _with_list(visit, form)


def _with_list(visit: Visit, form: ExportForm) -> HttpResponse:
    actor, cursor = visit.actor, Filters(visit.request.GET).checked()["cursor"]
    found = paginate(requesting.list_exports(actor), cursor=cursor, size=_ROWS)
    names = party_names(export.actor_id for export in found.items)
    rows = [
        {
            "export": export,
            "by": party_label(actor, export.actor_type, export.actor_id, names),
            "holds": _holds(export),
            "may_remove": requesting.may_remove(actor, export),
        }
        for export in found.items
    ]
    return visit.render(
        "transfer/exports.html",
        status=form.http_status,
        form=form,
        page=found,
        rows=rows,
        is_busy=any(export.status in UNFINISHED for export in found.items),
        hours=int(limits.EXPORT_LIFETIME.total_seconds() // 3600),
    )


def _holds(export: Export) -> list[tuple[str, int]]:
    return [(str(thing.label), count) for thing in _COUNTED if (count := export.counts.get(thing))]


@page("GET", needs=Right.OVERSEE)
def download(visit: Visit, id: UUID) -> HttpResponse:
    return cast(HttpResponse, downloading.download(visit.actor, id))


@page("POST", needs=Right.OVERSEE)
def remove(visit: Visit, id: UUID) -> HttpResponse:
    requesting.remove_export(visit.actor, id)
    return visit.done(_("The export is removed."), to=reverse("exports"))
