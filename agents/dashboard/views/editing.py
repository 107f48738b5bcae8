"""The acts on a record that need a form: add, correct, supersede, and expire from a date."""

from typing import Any
from uuid import UUID

from django.http import HttpResponse
from django.urls import reverse
from django.utils.translation import gettext as _

from agents.access.roles import Right
from agents.core import scopes
from agents.dashboard.cards import cards_for
from agents.dashboard.contexts.usage import aftermath_of
from agents.dashboard.forms import memories as forms
from agents.dashboard.forms.base import Form, start_unless_today
from agents.dashboard.forms.documents import DocumentForm, DocumentSupersedeForm
from agents.dashboard.visit import Link, Visit, page
from agents.evaluation.saved.keeping import Offer, offer_for
from agents.memory import acts
from agents.memory.claims import Claim
from agents.memory.correct import Correction, correct
from agents.memory.documents import check_is_no_wish
from agents.memory.models import Record
from agents.memory.reading import get_record
from agents.memory.reconcile import Outcome, Result
from agents.memory.remember import remember, supersede
from agents.memory.vocabulary import Kind


@page("GET", "POST", needs=Right.REMEMBER)
def add_memory(visit: Visit) -> HttpResponse:
    def add(given: dict[str, Any]) -> HttpResponse:
        claim = Claim(
            statement=given["statement"],
            subject=given.get("subject_id") or None,
            shared=given.get("shared", False),
            kind=given["kind"] or Kind.SEMANTIC,
            key=given["key"],
            value=given["value"] or None,
            scope=scopes.normalise(given["scope"]),
            valid_from=start_unless_today(given["valid_from"]),
        )
        result = remember(visit.actor, claim)
        text = _("Remembered.") if result.is_new else _("The agent already knew this.")
        if result.record.superseded_by:
            text = _("Remembered as history: a value that starts later is in use.")
        return _done(visit, text, result)

    initial = {"subject_id": visit.request.GET.get("subject")}
    form = forms.NewMemoryForm.of(visit.request, for_member=visit.actor.is_member, initial=initial)
    return form.submit(add) or visit.render_form(
        form,
        title=_("Add a memory"),
        submit=_("Remember"),
    )


@page("GET", "POST", needs=Right.REMEMBER)
def correct_memory(visit: Visit, id: UUID) -> HttpResponse:
    def save(given: dict[str, Any]) -> HttpResponse:
        correction = Correction(fields=form.corrections())
        result = correct(visit.actor, id, version=given["version"], correction=correction)
        if result.outcome == Outcome.REPEAT:
            return visit.done(_("Nothing was changed."), to=reverse("memory", args=[id]))
        text = _("Corrected. The agent sees the change.")
        link, offer = aftermath_of(visit.actor, record), _offer_to_save(visit, result.record)
        return _done(visit, text, result, link=link, offer=offer)

    record = get_record(visit.actor, id)
    check_is_no_wish(record)
    form = (DocumentForm if record.is_document else forms.CorrectForm).of(
        visit.request, record=record
    )
    return form.submit(save) or _render(
        visit,
        form,
        form.record,
        title=_("Correct this memory"),
        intro=_("Change what is wrong. The agent must ask before it changes those fields again.")
        if record.is_document
        else _(
            "If the agent got it wrong, say what is right. The old wording stays in the history."
        ),
        offer_retract=True,
    )


@page("GET", "POST", needs=Right.REMEMBER)
def supersede_memory(visit: Visit, id: UUID) -> HttpResponse:
    def save(given: dict[str, Any]) -> HttpResponse:
        claim = Claim(
            statement=given["statement"],
            value=given.get("value"),
            valid_from=start_unless_today(given["valid_from"]),
            metadata={k: v for k, v in form.record.metadata.items() if k == "topic"},
            **form.steps(),
        )
        result = supersede(visit.actor, id, version=given["version"], claim=claim)
        return _done(visit, _("Updated. The old value is now history."), result)

    record = get_record(visit.actor, id)
    kind = DocumentSupersedeForm if record.is_document else forms.SupersedeForm
    form = kind.of(visit.request, record=record)
    return form.submit(save) or _render(
        visit,
        form,
        form.record,
        title=_("It changed"),
        intro=_("Use this when it was true, and something else is true now."),
    )


@page("GET", "POST", needs=Right.REMEMBER)
def expire_memory(visit: Visit, id: UUID) -> HttpResponse:
    def save(given: dict[str, Any]) -> HttpResponse:
        valid_to = start_unless_today(given["valid_to"])
        result = acts.expire(visit.actor, id, version=given["version"], valid_to=valid_to)
        return _done(visit, _("The end date is set."), result)

    record = get_record(visit.actor, id)
    form = forms.ExpireForm.of(visit.request)
    return form.submit(save) or _render(
        visit,
        form,
        record,
        title=_("Set an end date"),
        intro=_("From that day the agent no longer uses it. It stays in the history."),
    )


def _render(visit: Visit, form: Form, record: Record, **context: Any) -> HttpResponse:
    """After an edit conflict: the record as it is now, above what was typed."""
    (card,) = cards_for(visit.actor, [record])
    return visit.render(
        "memories/edit.html",
        status=form.http_status,
        form=form,
        card=card,
        submit=_("Save"),
        **context,
    )


def _offer_to_save(visit: Visit, record: Record) -> Link | None:
    if offer_for(visit.actor, record) != Offer():
        return None
    return Link(_("Save as a case"), reverse("save-case", args=[record.id]))


def _done(
    visit: Visit, text: str, result: Result, *, link: Link | None = None, offer: Link | None = None
) -> HttpResponse:
    changed = [] if result.outcome == Outcome.REPEAT else [result.record]
    to = reverse("memory", args=[result.record.id])
    return visit.done(text, to=to, changed=changed, link=link, offer=offer)
