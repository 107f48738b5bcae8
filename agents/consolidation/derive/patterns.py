"""Finds what repeats among one subject's episodes in one scope. No database."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from uuid import UUID

from agents.consolidation.derive.language import Complaint, lexicon, wording_for
from agents.consolidation.vocabulary import Topic
from agents.core import limits
from agents.recall import terms

_NEGATION_REACH = 12  # characters before a fault: "was not too long" is no complaint
_LOOSE_PUNCTUATION = re.compile(r"^[\s,:;—-]+|[\s,:;.!…—-]+$|\s(?=[,;])")


@dataclass(frozen=True, kw_only=True)
class Episode:
    id: UUID
    version: int
    statement: str
    topic: str
    at: datetime
    occasions: frozenset[object]  # the messages, or other sources, that told of it

    @cached_property
    def event(self) -> str:
        """Its words, without those that say when."""
        event = _LOOSE_PUNCTUATION.sub("", lexicon().occasions.cut_from(self.statement))
        return event[:1].upper() + event[1:]

    @cached_property
    def matter(self) -> frozenset[int]:
        return terms.base_forms(lexicon().persons.cut_from(self.event))

    @cached_property
    def is_denial(self) -> bool:
        return lexicon().negations.are_in(self.statement)

    @cached_property
    def complaints(self) -> list[Complaint]:
        text = self.statement
        on_replies = self.topic == Topic.REPLIES or lexicon().replies.are_in(text)
        found = []
        for complaint in lexicon().complaints:
            spans = complaint.plain_faults.spans(text) + on_replies * complaint.faults.spans(text)
            if any(not _is_denied(text, start) for start, _stop in spans):
                found.append(complaint)
        return found


@dataclass(frozen=True)
class Pattern:
    statement: str
    episodes: Sequence[Episode]  # oldest first
    gists: Sequence[object]  # by any of these it is known again
    complaint: Complaint | None = None
    matter: frozenset[int] = frozenset()

    def is_said_by(self, fact: str, topic: str) -> bool:
        if self.complaint is None:
            return self.matter <= terms.base_forms(fact)
        on_replies = topic == Topic.REPLIES or lexicon().replies.are_in(fact)
        return on_replies and self.complaint.wishes.are_in(fact)


def among(episodes: Sequence[Episode]) -> Iterator[Pattern]:
    ordered = sorted(episodes, key=lambda episode: (episode.at, episode.id))
    yield from _complaints(ordered)
    yield from _recurrences([e for e in ordered if e.matter and not e.complaints])


def _complaints(episodes: Sequence[Episode]) -> Iterator[Pattern]:
    """Unlike other events, complaints need not be on different days."""
    for complaint in lexicon().complaints:
        found = _latest([episode for episode in episodes if complaint in episode.complaints])
        if len({told for episode in found for told in episode.occasions}) >= limits.PATTERN_REPEATS:
            wording = wording_for(" ".join(episode.statement for episode in found))
            yield Pattern(wording.facts[complaint.name], found, [complaint.name], complaint)


def _recurrences(episodes: Sequence[Episode]) -> Iterator[Pattern]:
    """Groups episodes under the shortest wording that they contain, which is true of them all."""
    groups: dict[Episode, list[Episode]] = defaultdict(list)
    for episode in sorted(episodes, key=lambda episode: len(episode.matter)):
        groups[next((core for core in groups if _covers(core, episode)), episode)].append(episode)
    for core, group in groups.items():
        found = _latest(sorted(group, key=lambda episode: episode.at))
        if len({episode.at.astimezone(UTC).date() for episode in found}) >= limits.PATTERN_REPEATS:
            statement = wording_for(core.event).recurring.format(event=core.event)
            gists = {(episode.is_denial, *sorted(episode.matter)) for episode in group}
            # The one whose words it has must be a source, so that it is erased with them.
            sources = found if core in found else [core, *found]
            yield Pattern(statement, sources, sorted(gists), matter=core.matter)


def _covers(core: Episode, other: Episode) -> bool:
    adds_little = core.matter <= other.matter and len(other.matter) <= 2 * len(core.matter)
    return adds_little and core.is_denial == other.is_denial


def _latest(episodes: Sequence[Episode]) -> list[Episode]:
    recent = [e for e in episodes if episodes[-1].at - e.at <= limits.PATTERN_PERIOD]
    return recent[-limits.PATTERN_SOURCES :]


def _is_denied(text: str, start: int) -> bool:
    clause = re.split(r"[,.;:!—]", text[:start])[-1]
    negations = lexicon().negations.spans(clause)
    return any(len(clause) - stop <= _NEGATION_REACH for _start, stop in negations)
