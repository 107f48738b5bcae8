"""Chooses the sentences that someone needs to go on with a conversation's work. No database."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from uuid import UUID

from agents.consolidation.derive.language import lexicon
from agents.consolidation.rules.secrets import has_secret
from agents.contexts.fence import without_fences
from agents.contexts.vocabulary import PointKind
from agents.core import limits
from agents.recall import terms
from agents.threads.models import Speaker

_NOT_PROSE = re.compile(r"```.*?(?:```|\Z)|^[ \t]*[>{<|#][^\n]*", re.DOTALL | re.MULTILINE)
_END = re.compile(r"""(?<![.!?…])[.!?…]++["”»)]*+(?=\s|\Z)|\n|\Z""")
_LIST_MARK = re.compile(r"\s*(?:[-*•]\s+)?")
_NUMBER = re.compile(r"\d+")
_LEAST_TERMS = 2
_SAME = 0.8  # of two lines' terms together, which both have
_SETTLES = 0.6  # of an open point's terms, which a later decision or result has


@dataclass(frozen=True, kw_only=True)
class Sentence:
    message_id: UUID
    answers_id: UUID | None
    role: str
    kind: str
    start: int
    text: str

    @property
    def stop(self) -> int:
        return self.start + len(self.text)

    @cached_property
    def matter(self) -> frozenset[int]:
        """What it is about. A limit is about the same thing when its figure changes."""
        text = _NUMBER.sub(" ", self.text) if self.kind == PointKind.CONSTRAINT else self.text
        if self.kind == PointKind.OPEN:
            for cue in lexicon().cues:
                text = cue.phrases.cut_from(text) if cue.kind == self.kind else text
        return terms.base_forms(text)


def telling(text: str, role: str) -> Iterator[tuple[int, str, PointKind]]:
    """Each sentence worth keeping, with where it starts. A secret rules out its whole message."""
    own = without_fences(text)
    found = [
        (start, sentence, kind)
        for start, sentence in _sentences(text)
        if sentence in own and (kind := _kind_of(sentence, role))
    ]
    if found and not has_secret(text):
        yield from found[: limits.SUMMARY_LINES_PER_MESSAGE]


def with_sentence(kept: Sequence[Sentence], new: Sentence) -> list[Sentence]:
    """The summary after one more sentence. Both lists are oldest first."""
    if new.role != Speaker.USER and any(_repeats(new, old) for old in kept):
        return list(kept)
    lines = [old for old in kept if not (_repeats(new, old) or _settles(new, old))] + [new]
    alike = [line for line in lines if line.kind == new.kind]
    if len(alike) > limits.SUMMARY_LINES_PER_KIND:
        lines.remove(_least_needed(alike))
    return lines


def _least_needed(alike: list[Sentence]) -> Sentence:
    """The oldest, but the terms that the work began with are seldom said twice, and so stay."""
    sets_terms = alike[0].kind in (PointKind.GOAL, PointKind.CONSTRAINT)
    return alike[len(alike) // 3 if sets_terms else 0]


def _repeats(new: Sentence, old: Sentence) -> bool:
    shared, both = new.matter & old.matter, new.matter | old.matter
    is_same = new.kind == old.kind and len(shared) >= _SAME * len(both)
    # "Is booked" and "is not booked" have the same terms. The user's later word stands anyway.
    denies = lexicon().negations.are_in
    return is_same and (new.role == Speaker.USER or denies(new.text) == denies(old.text))


def _settles(new: Sentence, old: Sentence) -> bool:
    if old.kind != PointKind.OPEN or new.kind not in (PointKind.DECISION, PointKind.RESULT):
        return False
    is_about_it = len(new.matter & old.matter) >= max(_SETTLES * len(old.matter), 1)
    chooses = new.kind == PointKind.DECISION and not new.matter.isdisjoint(_alternatives(old.text))
    return (is_about_it or chooses) and new.message_id != old.message_id


def _alternatives(question: str) -> set[int]:
    spans = lexicon().alternatives.spans(question)
    return terms.set_of(" ".join(question[start:stop] for start, stop in spans))


def _kind_of(sentence: str, role: str) -> PointKind | None:
    words = lexicon()
    if sentence.endswith(":") or words.idle.are_in(sentence):
        return None
    if "?" not in sentence[-3:]:
        cues = (cue for cue in words.cues if role in cue.by)
        kind = next((cue.kind for cue in cues if cue.phrases.are_in(sentence)), None)
    elif role == Speaker.USER and words.asks_for_work.are_in(sentence):
        kind = PointKind.GOAL
    else:
        kind = PointKind.OPEN if words.asks_to_choose.are_in(sentence) else None
    least = 1 if kind == PointKind.DECISION and role == Speaker.USER else _LEAST_TERMS
    return kind if kind and len(terms.words(sentence)) >= least else None


def _sentences(text: str) -> Iterator[tuple[int, str]]:
    """Whole ones, outside code, quotations and markup. The text may have been cut off."""
    prose = _NOT_PROSE.sub(lambda found: "\n" * len(found[0]), text)
    shortened = {stop for _start, stop in lexicon().abbreviations.spans(prose)}
    start = 0
    for end in _END.finditer(prose):
        if end[0] == "." and end.start() in shortened:
            continue
        if end.end() >= limits.SUMMARY_READ_CHARS:
            return
        if mark := _LIST_MARK.match(prose, start, end.end()):
            start = mark.end()
        if 0 < len(sentence := prose[start : end.end()].rstrip()) <= limits.SUMMARY_LINE_CHARS:
            yield start, sentence
        start = end.end()
