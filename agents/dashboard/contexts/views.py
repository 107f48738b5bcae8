"""The Context inspector: what a model was given, and what it would be given now."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any
from uuid import UUID

from django.db.models.functions import Left
from django.http import HttpResponse
from django.utils.translation import gettext as _

from agents.access.audit import party_names
from agents.access.roles import Right
from agents.access.subjects import find_subject
from agents.contexts import making, reading
from agents.contexts.asking import Ask, Settings
from agents.contexts.models import Context
from agents.contexts.sharing import BudgetTooSmall
from agents.core import scopes
from agents.core.errors import Conflict, Invalid, NotFound, Refusal
from agents.core.paging import paginate
from agents.dashboard.contexts.forms import ContextFilters, NewTrial, Trial
from agents.dashboard.contexts.inspection import Inspection, inspect
from agents.dashboard.search.signals import SIGNALS
from agents.dashboard.visit import Visit, page
from agents.dashboard.words import party_label
from agents.memory.reading import get_record
from agents.threads.reading import list_threads

_ROWS = 30


@page("GET", needs=Right.INSPECT)
def context_list(visit: Visit) -> HttpResponse:
    filters = ContextFilters(visit.request.GET)
    given = filters.checked()
    record = get_record(visit.actor, given["memory"]) if given["memory"] else None
    contexts = reading.list_contexts(
        visit.actor,
        subject=given["subject"] or None,
        thread=given["thread"] or None,
        memory_id=given["memory"],
        outdated=True if given["outdated"] else None,
    )
    rows = contexts.annotate(opening=Left("query", 200)).defer("query")
    found = paginate(rows, cursor=given["cursor"], size=_ROWS)
    return visit.render(
        "contexts/list.html",
        filters=filters,
        record=record,
        page=found,
    )


@page("GET", needs=Right.INSPECT)
def context(visit: Visit, id: UUID) -> HttpResponse:
    stored = reading.get_context(visit.actor, id)
    return visit.render(
        "contexts/detail.html",
        **_heading(visit, stored),
        seen=_inspect(visit, stored),
        signals=SIGNALS,
    )


@page("GET", needs=Right.INSPECT)
def try_again(visit: Visit, id: UUID) -> HttpResponse:
    stored, trial = reading.get_context(visit.actor, id), Trial(visit.request.GET)
    trial.suggest(stored.settings)

    def rerun() -> Context:
        query = trial.checked()["q"] or None
        return making.rerun(visit.actor, id, query=query, **trial.settings())

    return visit.render(
        "contexts/again.html",
        **_heading(visit, stored),
        **_preview(visit, trial, rerun, original=stored),
    )


@page("GET", needs=Right.INSPECT)
def try_context(visit: Visit) -> HttpResponse:
    trial = NewTrial(visit.request.GET)
    trial.suggest(asdict(Settings()))
    given = trial.checked()
    ask = Ask(
        query=given["q"],
        subject=given["subject"] or None,
        thread=given["thread"] or None,
        task=given["task"] or None,
        scope=scopes.normalise(given["scope"]) if given["scope"] else None,
        settings=Settings(**trial.settings()),
    )

    def preview() -> Context:
        if ask.subject and not find_subject(visit.actor, ask.subject):
            raise Invalid(_("No subject has this name."))
        if ask.thread and not list_threads(visit.actor, thread=ask.thread).exists():
            raise Invalid(_("No thread has this name."))
        return making.preview(visit.actor, ask)

    shown = _preview(visit, trial, preview) if ask.query or ask.thread else {"trial": trial}
    return visit.render("contexts/try.html", **shown)


def _heading(visit: Visit, stored: Context) -> dict[str, Any]:
    names = party_names([stored.actor_id])
    threads = list_threads(visit.actor, thread=stored.thread_name).filter(subject=stored.subject)
    return {
        "stored": stored,
        "asker": party_label(visit.actor, stored.actor_type, stored.actor_id, names),
        "thread": threads.first(),
    }


def _preview(
    visit: Visit, trial: Trial, make: Callable[[], Context], original: Context | None = None
) -> dict[str, Any]:
    """A refusal is an answer too: it is shown below the form, which stays as it was typed."""
    trial.checked()
    try:
        made = make()
    except (BudgetTooSmall, Conflict, Invalid, NotFound) as refusal:
        return {"trial": trial, "problem": _problem(refusal)}
    return {"trial": trial, "seen": _inspect(visit, made, original), "signals": SIGNALS}


def _inspect(visit: Visit, context: Context, original: Context | None = None) -> Inspection:
    in_full = visit.request.GET.get("left_out") == "all"
    return inspect(visit.actor, context, original=original, in_full=in_full)


def _problem(refusal: Refusal) -> str:
    field = refusal.errors[0].field if refusal.errors else ""
    if isinstance(refusal, NotFound) and field == "task_id":
        return _("No task has this name.")
    return _("Type a request.") if field == "query" else refusal.detail
