"""Recalls from the caller's own conversation the turns that are left out and that search lacks."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from agents.contexts import facts, fence
from agents.contexts.block import Item
from agents.contexts.entries import Entry
from agents.contexts.lines import Line
from agents.contexts.vocabulary import ItemType, Mark, Section
from agents.core import limits
from agents.core.text import fold
from agents.recall import terms

_PASSAGE_CHARS = 600
_OVERLAP_CHARS = 150


@dataclass(frozen=True)
class Match:
    line: Line  # with the passage that matched for its text
    item: Item


def find(lines: Sequence[Line], query: str, thread: str) -> list[Match]:
    """The best few, by the words that they share with the query. A rarer word counts for more."""
    wanted = set(terms.words(query))
    if not (wanted and lines):
        return []
    asked = fold(query)
    passages = []
    for line, passage in _passages([line for line in lines if fold(line.said.text) != asked]):
        has = terms.set_of(passage)
        passages.append((line, passage, [word for word in wanted if not has.isdisjoint(word)]))
    spread = Counter(word for _line, _passage, shared in passages for word in shared)

    def score(shared: Sequence[terms.Word]) -> float:
        return sum(math.log1p(len(passages) / spread[word]) for word in shared)

    by_position = {line.position: line for line in lines}
    found: dict[int, Match] = {}
    for line, passage, shared in sorted(passages, key=lambda one: -score(one[2])):
        if not shared or len(found) >= limits.CONTEXT_GIVEN_RECALLED:
            break
        if line.position in found:
            continue
        is_weak = len(shared) == 1 and len(wanted) > 2
        found[line.position] = _match(line, passage, thread, score(shared), is_weak=is_weak)
        # The answer to a question seldom repeats its words.
        if passage.endswith("?") and (reply := by_position.get(line.position + 1)):
            opening = reply.said.text[:_PASSAGE_CHARS].strip()
            found.setdefault(reply.position, _match(reply, opening, thread, 0, is_weak=True))
    return list(found.values())[: limits.CONTEXT_GIVEN_RECALLED]


def _passages(lines: Sequence[Line]) -> Iterator[tuple[Line, str]]:
    """The newest first."""
    left = limits.CONTEXT_GIVEN_SEARCHED_CHARS
    for line in reversed(lines):
        text = line.said.text[:left]
        left -= len(text)
        start = 0
        while start < len(text):
            yield line, text[start : start + _PASSAGE_CHARS].strip()
            if start + _PASSAGE_CHARS >= len(text):
                break
            start += _PASSAGE_CHARS - _OVERLAP_CHARS
            start = max(start, text.find(" ", start, start + _OVERLAP_CHARS))


def _match(line: Line, passage: str, thread: str, score: float, *, is_weak: bool) -> Match:
    source = line.source
    marks = [*[Mark.WEAK_MATCH] * is_weak, *facts.marks_of(source.outdated)]
    marks += [Mark.EXCERPT] * (passage != line.said.text.strip())
    fields = {
        "type": "message",
        "role": line.said.role,
        "name": line.said.name,
        "text": passage,
        "from": f"{thread}/{source.name}" if thread and source.name else "this conversation",
        "marks": marks,
        "changes": facts.changes(source.outdated),
    }
    entry = Entry(
        section=Section.RECALLED,
        type=ItemType.MESSAGE,
        id=source.id,
        thread_id=thread or None,
        message_id=source.name,
        score=score,
        signals={"keywords": score} if score else {},
        marks=marks,
    )
    beside = facts.current_values(Section.RECALLED, source.outdated)
    return Match(line.saying(passage), Item(fence.line(fields), entry, beside))
