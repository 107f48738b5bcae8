"""What the agent knows about me."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import groupby
from typing import Any
from uuid import UUID

from django import forms
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.http import HttpResponse
from django.shortcuts import redirect
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from agents.access.actor import Actor
from agents.consolidation.vocabulary import Topic
from agents.core.paging import paginate
from agents.dashboard.cards import Card, cards_for
from agents.dashboard.forms.base import Filters
from agents.dashboard.search.results import results_of
from agents.dashboard.visit import Visit, page
from agents.memory.models import Record, Version
from agents.memory.reading import ANY_STATUS, Selection, list_records, visible_records
from agents.memory.status import ended
from agents.memory.vocabulary import BELIEVED, Act, Kind, Standing
from agents.recall.search import Hit, search

_PER_SECTION = 20
_PER_PAGE = 60
_CLOSEST = 3  # weak matches shown when nothing is relevant, since a person can judge them
_SECTIONS: dict[str, tuple[StrOrPromise, Q]] = {
    "profile": (_("Profile"), ~Q(key="")),
    "facts": (_("Facts"), Q(key="", kind=Kind.SEMANTIC)),
    "events": (_("Events"), Q(key="", kind=Kind.EPISODIC)),
    "procedures": (_("Procedures"), Q(key="", kind=Kind.PROCEDURAL)),
}


class MeFilters(Filters):
    past = forms.BooleanField(required=False)
    section = forms.ChoiceField(required=False, choices=[(name, name) for name in _SECTIONS])


@dataclass(frozen=True)
class Section:
    name: str
    title: StrOrPromise
    topics: list[tuple[str, list[Card]]]
    next_cursor: str | None


@page("GET")
def about_me(visit: Visit) -> HttpResponse:
    if not visit.actor.is_member:
        return redirect("subjects")
    filters = MeFilters(visit.request.GET)
    given = filters.checked()
    actor, query = visit.actor, "" if given["past"] else given["q"]
    known = _found(actor, query, "memories")
    heard = [] if given["section"] else _found(actor, query, "messages")
    related = [hit.id for hit in known if hit.relevant]
    records = _records(actor, words=given["q"], past=given["past"], related=related)
    names = [given["section"]] if given["section"] else list(_SECTIONS)
    sections = _sections(actor, records, names, given)
    said = [hit for hit in heard if hit.relevant]
    closest = [] if sections or said else sorted(known + heard, key=lambda hit: -hit.score)
    return visit.render(
        "me.html",
        filters=filters,
        given=given,
        sections=sections,
        said=results_of(actor, query, said),
        closest=results_of(actor, query, closest[:_CLOSEST]),
        also_past=bool(query) and _records(actor, words=query, past=True).exists(),
    )


def _found(actor: Actor, query: str, source: str) -> list[Hit]:
    return search(actor, query=query, sources=[source]).hits if query else []


def _records(
    actor: Actor, *, words: str, past: bool, related: Collection[UUID] = ()
) -> QuerySet[Record]:
    """`words` also match as they are being typed, and in records that no agent would find."""
    records = list_records(actor, Selection(words=words, status=ANY_STATUS))
    if related:
        records |= visible_records(actor).filter(id__in=related).order_by("-id")
    over = Q(standing__in=BELIEVED) & ended(timezone.now())
    if past:
        # A duplicate that was merged, or an addition that was undone, was never called untrue.
        tidied = Version.objects.filter(
            record=OuterRef("id"), version=OuterRef("version"), act__in=[Act.MERGE, Act.UNDO]
        )
        return records.filter(over | (Q(standing=Standing.RETRACTED) & ~Exists(tidied)))
    # A challenger is shown beside the record that it challenges.
    return records.filter(standing=Standing.ACCEPTED).exclude(over).order_by("-pinned", "-id")


def _sections(
    actor: Actor, records: QuerySet[Record], names: list[str], given: dict[str, Any]
) -> list[Section]:
    """Those that have records."""
    size = _PER_PAGE if given["section"] else _PER_SECTION
    pages = {
        name: paginate(records.filter(_SECTIONS[name][1]), cursor=given["cursor"], size=size)
        for name in names
    }
    shown = [record for found in pages.values() for record in found.items]
    cards = {card.record: card for card in cards_for(actor, shown)}
    return [
        Section(
            name,
            _SECTIONS[name][0],
            _topics(name, [cards[record] for record in found.items]),
            found.next_cursor,
        )
        for name, found in pages.items()
        if found.items
    ]


def _topics(section: str, cards: list[Card]) -> list[tuple[str, list[Card]]]:
    if section == "profile":
        return [("", sorted(cards, key=lambda card: (card.record.key != "name", card.record.key)))]
    return [(topic, list(group)) for topic, group in groupby(sorted(cards, key=_topic), _topic)]


def _topic(card: Card) -> str:
    topic = card.record.metadata.get("topic")
    if topic in Topic.values:
        return str(Topic(topic).label)
    return topic if isinstance(topic, str) else card.record.scope
