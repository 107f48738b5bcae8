"""The buttons under a record. They are most of a card's markup, and differ in little but its id.

So each kind of bar is rendered once for a page, with a stand-in for the id.
"""

from dataclasses import dataclass
from uuid import UUID

from django.http import HttpRequest
from django.template.loader import render_to_string
from django.utils.safestring import SafeString

from agents.dashboard.cards import Card
from agents.memory.vocabulary import Standing, Status


@dataclass(frozen=True)
class Bar:
    """All that the template may know. None of it is a user's text."""

    status: Status
    is_current: bool
    can_change: bool
    pinned: bool
    has_end: bool
    locked_because: str

    id = UUID(int=0)
    item = f"{id}:0"


class ActionBars:
    """For one request, whose language and CSRF token are in the markup."""

    def __init__(self, request: HttpRequest) -> None:
        self._request = request
        self._rendered: dict[Bar, str] = {}

    def of(self, card: Card) -> SafeString:
        record = card.record
        is_last = record.standing == Standing.ACCEPTED and not record.superseded_by
        bar = Bar(
            status=card.memory.status,
            is_current=card.is_current,
            can_change=is_last and not record.is_event,
            pinned=record.pinned,
            has_end=record.ends_at is not None,
            locked_because=card.locked_because,
        )
        if bar not in self._rendered:
            context = {"bar": bar}
            self._rendered[bar] = render_to_string("memories/bar.html", context, self._request)
        html = self._rendered[bar].replace(bar.item, card.item)
        return SafeString(html.replace(str(bar.id), str(record.id)))
