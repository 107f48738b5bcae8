"""The recalled section: the records and past messages that bear on the request."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from agents.access.actor import Actor
from agents.contexts import facts, fence
from agents.contexts.asking import Ask, Place
from agents.contexts.block import Block, Item
from agents.contexts.entries import Entry
from agents.contexts.meter import Meter
from agents.contexts.profile import Profile
from agents.contexts.vocabulary import ItemType, Mark, Reason, Section
from agents.core import limits
from agents.core.text import fold
from agents.memory.describe import Memory
from agents.recall.search import Hit, search

_SPARE_HITS = 10  # for those that turn out to be duplicates
_STEM_CHARS = 4
_WORD = re.compile(r"\w{3,}|\d+")


@dataclass(frozen=True)
class Recalled:
    found: list[tuple[Hit, Item]]  # best first
    relevant: bool
    searched: bool
    request: str
    limit: int

    def block(self, meter: Meter, room: int, profile: Profile, shown: Collection[Entry]) -> Block:
        """`shown` is what the other sections hold."""
        block = Block(fence.RECALLED, meter)
        if self.searched and not self.relevant and meter.system(fence.NOTHING_RELEVANT) <= room:
            block.otherwise = fence.NOTHING_RELEVANT
        ids = {entry.id for entry in shown if Mark.CURRENT not in entry.marks}
        words = {fold(self.request)}
        for hit, item in self._records_before_their_messages():
            is_repeat = hit.id in ids or (hit.message and fold(hit.text) in words)
            if is_repeat or any(memory.record.id in ids for memory in self._repeated_by(hit)):
                block.drop(item, Reason.DUPLICATE)
            elif hit.memory and profile.overrides(hit.memory.record):
                block.drop(item, Reason.OVERRIDDEN)
            elif hit.message and not _own_words(hit):
                block.drop(item, Reason.FED_BACK)
            elif not self.relevant:
                block.drop(item, Reason.NOT_RELEVANT)
            elif len(block.items) >= self.limit:
                block.drop(item, Reason.LIMIT)
            elif block.add(item, room):
                ids |= {hit.id, *(entry.id for entry in item.beside if hit.memory)}
                words.add(fold(hit.text))
        block.settle(room)
        return block

    def _records_before_their_messages(self) -> list[tuple[Hit, Item]]:
        """A record says it better than the message that only repeats it, so it takes that place."""
        by_id = {hit.id: (hit, item) for hit, item in self.found}
        order: list[UUID] = []
        for hit, _item in self.found:
            order += [*(memory.record.id for memory in self._repeated_by(hit)), hit.id]
        return [by_id[id] for id in dict.fromkeys(order)]

    def _repeated_by(self, hit: Hit) -> list[Memory]:
        if hit.message is None or hit.outdated or len(hit.text) > limits.STATEMENT_CHARS:
            return []
        memories = (other.memory for other, _item in self.found if other.memory)
        return [memory for memory in memories if _only_repeats(hit, memory)]


def find(actor: Actor, place: Place, ask: Ask, request: str, skipped: Collection[UUID]) -> Recalled:
    settings = ask.settings
    if not (settings.limit and request.strip()):
        return Recalled([], relevant=False, searched=False, request=request, limit=0)
    findings = search(
        actor,
        query=_as_query(request),
        subject=place.subject_name,
        scope=place.scope,
        limit=min(settings.limit + _SPARE_HITS, limits.SEARCH_RESULTS_MAX),
        rerank=settings.rerank,
        skip_messages=skipped,
    )
    found = [(hit, _item_of(hit)) for hit in findings.hits if not _is_later(hit, ask)]
    relevant = any(hit.relevant for hit, _item in found)
    return Recalled(found, relevant, searched=True, request=request, limit=settings.limit)


def _is_later(hit: Hit, ask: Ask) -> bool:
    return bool(ask.asked_at and hit.message and hit.message.received_at > ask.asked_at)


def _as_query(request: str) -> str:
    """A long request mostly says what it wants at its beginning or at its end."""
    if len(request) <= limits.QUERY_CHARS:
        return request
    half = limits.QUERY_CHARS // 2 - 1
    return f"{request[-half:]}\n{request[:half]}"


def _item_of(hit: Hit) -> Item:
    origin = f"{hit.thread_id}/{hit.message_id}" if hit.message_id else ""
    found: dict[str, Any] = {
        "thread_id": hit.thread_id,
        "message_id": hit.message_id,
        "score": hit.score,
        "signals": hit.signals,
    }
    # Beside a relevant item, a weak one may be the answer to it: "Yes, in May".
    marks: list[str] = [] if hit.relevant else [Mark.WEAK_MATCH]
    if hit.memory:
        return facts.item_of(Section.RECALLED, hit.memory, origin=origin, marks=marks, **found)
    assert hit.message is not None
    marks += facts.marks_of(hit.outdated) + [Mark.EXCERPT] * (hit.excerpt != hit.message.text)
    fields = {
        "type": "message",
        "role": hit.message.role,
        "name": hit.message.author,
        "text": _own_words(hit),
        "date": facts.day(hit.said_at),
        "from": origin,
        "marks": marks,
        "changes": facts.changes(hit.outdated),
    }
    entry = Entry(section=Section.RECALLED, type=ItemType.MESSAGE, id=hit.id, marks=marks, **found)
    return Item(fence.line(fields), entry, facts.current_values(Section.RECALLED, hit.outdated))


def _own_words(hit: Hit) -> str:
    """A context that was fed back into a message holds values that may have changed since."""
    whole = hit.message.text or "" if hit.message else hit.text
    own = fence.without_fences(whole)
    if hit.excerpt in own:
        return hit.excerpt
    return own if len(own) <= len(hit.excerpt) else ""


def _only_repeats(hit: Hit, memory: Memory) -> bool:
    quotes = [row.quote for row in memory.evidence if row.message_id == hit.id]
    if not quotes:
        return fold(hit.text) == fold(memory.record.statement)
    return _stems(hit.text) <= _stems(memory.record.statement) or any(
        _stems(hit.text) <= _stems(quote) and len(quote) <= 2 * len(memory.record.statement)
        for quote in quotes
    )


def _stems(text: str) -> set[str]:
    return {word if word.isdigit() else word[:_STEM_CHARS] for word in _WORD.findall(fold(text))}
