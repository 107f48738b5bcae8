"""The recalled section: the records and past messages that bear on the request."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from uuid import UUID

from django.utils import timezone

from agents.access.actor import Actor
from agents.contexts import earlier, fence
from agents.contexts.asking import Ask, Place
from agents.contexts.block import Block, Item
from agents.contexts.hits import items_of, own_words, unseen_part
from agents.contexts.lines import Line
from agents.contexts.meter import Meter
from agents.contexts.profile import Profile
from agents.contexts.vocabulary import Mark, Reason
from agents.core import limits
from agents.core.text import fold
from agents.memory.describe import Memory
from agents.recall.search import Hit, search

_SPARE_HITS = 10  # for those that turn out to be duplicates
_WEAK_SHARE = 0.5  # of the best score, which a weak hit must reach
_FULLER_SHARE = 0.5  # of the room, in which more of a good hit comes before a further hit
_PROFILE_FIRST = 3  # items, which come before any weak hit
_STEM_CHARS = 4
_WORD = re.compile(r"\w{3,}|\d+")


@dataclass(frozen=True)
class Recalled:
    found: list[tuple[Hit, Item]]  # best first
    matches: list[earlier.Match]  # from the caller's own conversation, best first
    searched: bool
    request: str
    limit: int
    today: date

    @property
    def relevant(self) -> bool:
        return bool(self.matches) or self._has_relevant_hit

    @cached_property
    def _has_relevant_hit(self) -> bool:
        """One that only repeats the request or an earlier context is shown nowhere."""
        asked = fold(self.request)
        return any(
            hit.relevant and (hit.memory or (fold(hit.text) != asked and own_words(hit)))
            for hit, _item in self.found
        )

    def block(
        self, meter: Meter, room: int, profile: Profile, shown: Block, said: list[Line]
    ) -> Block:
        """`shown` is what fits of the profile, and `said` are the messages given in full."""
        heading = fence.dated(fence.RECALLED.heading, self.today)
        block = Block(replace(fence.RECALLED, heading=heading), meter)
        nothing = fence.dated(fence.NOTHING_RELEVANT, self.today)
        if self.searched and not self.relevant and meter.system(nothing) <= room:
            block.otherwise = nothing
        is_tight = len(shown.items) < min(len(profile.items), _PROFILE_FIRST)
        ids = {entry.id for entry in shown.included if Mark.CURRENT not in entry.marks}
        ids.update(id for line in said for id in line.source.forms)
        words = {fold(self.request)}
        positions = {line.position for line in said}
        # They leave half of the places to the search, if it has anything for them.
        places = (self.limit + 1) // 2 if self._has_relevant_hit else self.limit
        for match in [m for m in self.matches if m.line.position not in positions][:places]:
            if (text := fold(match.line.said.text)) not in words and block.add(match.item, room):
                words.add(text)
        for hit, item in self._records_before_their_messages():
            is_repeat = fold(hit.text) in words if hit.message else False
            is_repeat |= hit.id in ids and not unseen_part(hit)
            if is_repeat or any(memory.record.id in ids for memory in self._repeated_by(hit)):
                block.drop(item, Reason.DUPLICATE)
            elif hit.memory and profile.overrides(hit.memory.record):
                block.drop(item, Reason.OVERRIDDEN)
            elif hit.message and not own_words(hit):
                block.drop(item, Reason.FED_BACK)
            elif not (self._has_relevant_hit and self._is_worth_giving(hit)):
                block.drop(item, Reason.NOT_RELEVANT)
            elif is_tight and not hit.relevant:
                block.drop(item, Reason.BUDGET)
            elif len(block.items) >= self.limit:
                block.drop(item, Reason.LIMIT)
            elif block.add(item, room):
                ids |= {hit.id, *(entry.id for entry in item.beside if hit.memory)}
                words.add(fold(hit.text))
                if item.fuller:
                    block.fill_out(int(_FULLER_SHARE * room))
        block.settle(room)
        block.fill_out(room)
        return block

    def _is_worth_giving(self, hit: Hit) -> bool:
        """Next to a relevant message, a weak one may be the answer to it: "Yes, in May"."""
        hits = [other for other, _item in self.found]
        if hit.relevant or hit.score >= _WEAK_SHARE * max(other.score for other in hits):
            return True
        return any(other.relevant and _are_adjacent(hit, other) for other in hits)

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


def find(
    actor: Actor, place: Place, ask: Ask, request: str, unindexed: Sequence[Line], said: list[Line]
) -> Recalled:
    """`unindexed` are the earlier messages that search lacks. Those in `said` are left out."""
    settings, today = ask.settings, ask.today or timezone.now().date()
    if not (settings.limit and request.strip()):
        return Recalled([], [], searched=False, request=request, limit=0, today=today)
    query = _as_query(request)
    findings = search(
        actor,
        query=query,
        subject=place.subject_name,
        scope=place.scope,
        limit=min(settings.limit + _SPARE_HITS, limits.SEARCH_RESULTS_MAX),
        rerank=settings.rerank,
        skip_messages={id for line in said for id in line.source.forms},
        distinct=True,
        today=today,
    )
    found = items_of(actor, place, [hit for hit in findings.hits if not _is_later(hit, ask)])
    positions = {line.position for line in said}
    marked = {hit.text for hit, _item in found if hit.outdated}  # A bare copy must not replace it.
    left_out = [x for x in unindexed if x.position not in positions and x.said.text not in marked]
    matches = earlier.find(left_out, query, place.thread_name)
    return Recalled(
        found, matches, searched=True, request=request, limit=settings.limit, today=today
    )


def _are_adjacent(one: Hit, other: Hit) -> bool:
    if not (one.message and other.message) or one.thread_id != other.thread_id:
        return False
    return abs(one.message.position - other.message.position) == 1


def _is_later(hit: Hit, ask: Ask) -> bool:
    return bool(ask.asked_at and hit.message and hit.message.received_at > ask.asked_at)


def _as_query(request: str) -> str:
    """A long request mostly says what it wants at its beginning or at its end."""
    if len(request) <= limits.QUERY_CHARS:
        return request
    half = limits.QUERY_CHARS // 2 - 1
    return f"{request[:half]}\n{request[-half:]}"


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
