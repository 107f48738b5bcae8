"""Reading records: the table, and one record's page."""

from uuid import UUID

from django.http import HttpResponse

from agents.access.roles import Right
from agents.core.paging import paginate
from agents.dashboard import lessons, story
from agents.dashboard.cards import cards_for, dispute_cards
from agents.dashboard.contexts.usage import usage_of
from agents.dashboard.forms.base import end_of
from agents.dashboard.forms.memories import MemoryFilters
from agents.dashboard.visit import Visit, page
from agents.evaluation.saved.keeping import offer_for
from agents.memory.disputes import list_disputes
from agents.memory.reading import Selection, browse_records, get_record

_ROWS = 50


@page("GET", needs=Right.OVERSEE)
def memories(visit: Visit) -> HttpResponse:
    filters = MemoryFilters(visit.request.GET)
    given = filters.checked()
    wanted = Selection(
        words=given["q"],
        **{name: given[name] or None for name in ("subject", "status", "kind", "evidence_kind")},
        valid_at=end_of(given["valid_at"]),
        known_at=end_of(given["known_at"]),
    )
    found = paginate(browse_records(visit.actor, wanted), cursor=given["cursor"], size=_ROWS)
    return visit.render(
        "memories/list.html",
        filters=filters,
        page=found,
        cards=cards_for(visit.actor, found.items, known_at=wanted.known_at),
        can_select=visit.actor.may(Right.REMEMBER) and not wanted.known_at,
    )


@page("GET")
def memory(visit: Visit, id: UUID) -> HttpResponse:
    actor = visit.actor
    (card,) = cards_for(actor, [get_record(actor, id)])
    disputes = list_disputes(actor).filter(id__in=[r.dispute.id for r in card.memory.rivalries])
    before, after = story.lineage(actor, card.memory)
    return visit.render(
        "memories/detail.html",
        card=card,
        record=card.record,
        disputes=dispute_cards(actor, list(disputes[: story.RELATIVES_SHOWN])),
        fields=story.fields(card.memory),
        citations=story.citations(actor, card.memory),
        backings=lessons.backings(actor, card.memory),
        timeline=story.validity(card.record),
        before=before,
        after=after,
        revisions=story.revisions(actor, card.record),
        case_offer=offer_for(actor, card.record),
        usage=usage_of(actor, card.record),
    )
