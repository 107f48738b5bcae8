"""The Privacy screen, on which a person decides what is remembered about them."""

from typing import Any
from uuid import UUID

from django.conf import settings
from django.http import FileResponse, HttpResponse
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _

from agents.consolidation.privacy.choosing import change_choices, read_choices
from agents.consolidation.privacy.stored import under_exclusions
from agents.core.errors import Conflict, Invalid, NotFound, StaleVersion
from agents.core.paging import paginate
from agents.dashboard.cards import cards_for
from agents.dashboard.forms.base import Filters
from agents.dashboard.privacy import downloading
from agents.dashboard.privacy.forms import ExclusionsForm, PauseForm
from agents.dashboard.privacy.keeping import what_is_kept
from agents.dashboard.visit import Visit, page
from agents.inference.sources import is_address
from agents.memory.reading import visible_records

_ROWS = 50


@page("GET")
def privacy(visit: Visit) -> HttpResponse:
    actor, subject_id = visit.actor, _own_subject(visit)
    choices = read_choices(actor, subject_id)
    return visit.render(
        "privacy/privacy.html",
        choices=choices,
        matches=under_exclusions(actor, subject_id, choices),
        kept=what_is_kept(actor, visit.workspace),
        model_reads=settings.LLM is not None,
        service_indexes=is_address(settings.EMBEDDER),
    )


@page("POST")
def pause(visit: Visit) -> HttpResponse:
    subject_id, form = _own_subject(visit), PauseForm.of(visit.request)
    if not form.is_valid():
        raise Invalid(_("Reload the page and try again."))
    paused = change_choices(visit.actor, subject_id, **form.cleaned_data).paused
    text = _("Remembering is paused.") if paused else _("Remembering is on again.")
    return visit.done(text, to=reverse("privacy"))


@page("GET", "POST")
def exclude(visit: Visit) -> HttpResponse:
    def save(given: dict[str, Any]) -> HttpResponse:
        try:
            change_choices(visit.actor, subject_id, **given)
        except StaleVersion:
            # What was typed stays, and is saved if it is sent again.
            form.data = visit.request.POST.copy()
            form.data["version"] = str(choices.version)
            raise Conflict(
                _("Your choices were changed elsewhere meanwhile. Save again to replace them.")
            ) from None
        return visit.done(_("Saved."), to=reverse("privacy"), close=True)

    subject_id = _own_subject(visit)
    choices = read_choices(visit.actor, subject_id)
    words = "\n".join(choices.words)
    form = ExclusionsForm.of(
        visit.request,
        initial={"version": choices.version, "topics": choices.topics, "words": words},
    )
    return form.submit(save) or visit.render(
        "privacy/exclude.html", status=form.http_status, form=form, choices=choices
    )


@page("GET")
def remembered(visit: Visit) -> HttpResponse:
    actor, subject_id = visit.actor, _own_subject(visit)
    cursor = Filters(visit.request.GET).checked()["cursor"]
    matches = under_exclusions(actor, subject_id, read_choices(actor, subject_id))
    records = visible_records(actor).filter(id__in=matches.ids).order_by("-id")
    found = paginate(records, cursor=cursor, size=_ROWS)
    return visit.render(
        "privacy/remembered.html", matches=matches, page=found, cards=cards_for(actor, found.items)
    )


@page("POST")
def download(visit: Visit) -> Any:
    name = f"my-data-{timezone.localdate()}.zip"
    return FileResponse(downloading.download(visit.actor), as_attachment=True, filename=name)


def _own_subject(visit: Visit) -> UUID:
    if visit.actor.subject_id is None:
        raise NotFound
    return visit.actor.subject_id
