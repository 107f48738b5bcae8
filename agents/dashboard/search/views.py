"""The search that agents use, for people who want to see what it finds and why."""

from django import forms
from django.http import HttpResponse
from django.utils.translation import gettext_lazy as _

from agents.access.roles import Right
from agents.access.subjects import find_subject
from agents.core import limits, scopes
from agents.dashboard.forms.base import DayField, Filters, NameField, SubjectField, end_of, start_of
from agents.dashboard.search.results import results_of
from agents.dashboard.search.signals import SIGNALS
from agents.dashboard.visit import Visit, page
from agents.memory.vocabulary import Kind
from agents.recall.search import SOURCES, search

_SHOWN = 20
_SUBJECTS_OFFERED = 8


class SearchFilters(Filters):
    subject = SubjectField(label=_("Subject"), required=False, strip=False)
    source = forms.ChoiceField(
        label=_("Look in"),
        required=False,
        choices=[("", _("Everything")), ("memories", _("Memories")), ("messages", _("Messages"))],
    )
    kind = forms.ChoiceField(
        label=_("Kind"), required=False, choices=[("", _("Any kind")), *Kind.choices]
    )
    since = DayField(label=_("Said from"))
    until = DayField(label=_("Said until"))
    valid_at = DayField(
        label=_("As it was on"), help_text=_("What was true on that day, as far as is known now.")
    )
    scope = NameField(label=_("Scope"), required=False)
    rerank = forms.BooleanField(label=_("Use the reranker"), required=False)
    all = forms.BooleanField(required=False)
    more = ("kind", "since", "until", "valid_at", "scope", "rerank")

    def clean(self) -> None:
        since, until = self.cleaned_data.get("since"), self.cleaned_data.get("until")
        if since and until and until < since:
            self.add_error("until", _("The period ends before it begins."))

    @property
    def uses_more(self) -> bool:
        return any(self.checked()[name] for name in self.more)


@page("GET", needs=Right.OVERSEE)
def search_page(visit: Visit) -> HttpResponse:
    actor, filters = visit.actor, SearchFilters(visit.request.GET)
    given = filters.checked()
    subject = find_subject(actor, given["subject"] or None)
    findings = given["q"] and search(
        actor,
        query=given["q"],
        subject=given["subject"] or None,
        limit=limits.SEARCH_RESULTS_MAX if given["all"] else _SHOWN + 1,
        rerank=given["rerank"],
        sources=[given["source"]] if given["source"] else SOURCES,
        kind=given["kind"] or None,
        scope=scopes.normalise(given["scope"]) if given["scope"] else None,
        since=start_of(given["since"]),
        until=end_of(given["until"]),
        valid_at=end_of(given["valid_at"]),
    )
    hits = findings.hits if findings else []
    shown = hits if given["all"] else hits[:_SHOWN]
    offered = (name for name in visit.subject_names if given["subject"].lower() in name.lower())
    return visit.render(
        "search/search.html",
        filters=filters,
        given=given,
        subject=subject,
        offered=[] if subject else list(offered)[:_SUBJECTS_OFFERED],
        findings=findings,
        results=results_of(actor, given["q"], shown),
        has_more=len(hits) > len(shown),
        signals=SIGNALS,
    )
