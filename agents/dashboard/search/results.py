"""What a search found, as people read it."""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from django.utils.text import Truncator

from agents.access.actor import Actor
from agents.dashboard.cards import Card, cards_for, message_url
from agents.dashboard.search.signals import Why, explain
from agents.recall import terms
from agents.recall.search import Hit

_SHOWN_CHARS = 400
_LEAD_IN = 12  # words and the gaps between them


@dataclass(frozen=True)
class Result:
    hit: Hit
    pieces: list[tuple[str, bool]]  # of its excerpt, each with whether the query has that word
    card: Card | None
    why: Why | None

    @property
    def url(self) -> str:
        message = self.hit.message
        return message_url(message.thread_id, message.id) if message else ""


def results_of(actor: Actor, query: str, hits: Sequence[Hit]) -> list[Result]:
    records = [hit.memory.record for hit in hits if hit.memory]
    cards = {card.record.id: card for card in cards_for(actor, records)}
    asked = terms.set_of(query)
    return [
        Result(hit, _pieces(hit, asked), cards.get(hit.id), why)
        for hit, why in zip(hits, explain([hit.signals for hit in hits]), strict=True)
    ]


def _pieces(hit: Hit, asked: set[int]) -> list[tuple[str, bool]]:
    """Words match as the index has them, so “running” is marked for “run”."""
    pieces = [(word, not asked.isdisjoint(terms.set_of(word))) for word in _split(hit.excerpt)]
    first = next((place for place, (_word, matches) in enumerate(pieces) if matches), 0)
    start = max(first - _LEAD_IN, 0) if len(hit.excerpt) > _SHOWN_CHARS else 0
    is_inside = hit.message is not None and not hit.text.lstrip().startswith(hit.excerpt.lstrip())
    shown, room = [("…", False)] if start or is_inside else [], _SHOWN_CHARS
    for word, matches in pieces[start:]:
        if len(word) > room:
            return [*shown, (Truncator(word).chars(max(room, 1)), matches)]
        shown.append((word, matches))
        room -= len(word)
    return shown


def _split(text: str) -> Iterator[str]:
    """Words and what is between them. Each ideograph stands alone, as no space ends its word."""
    for _in_word, run in groupby(text, lambda char: unicodedata.category(char)[0] in "LMN"):
        for is_ideograph, part in groupby(run, lambda char: "\u3400" <= char <= "\u9fff"):
            chars = "".join(part)
            yield from chars if is_ideograph else [chars]
