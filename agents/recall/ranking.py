"""Scores every turn of a corpus as a sum of signals. docs/search.md explains each.

The unit of a score is one standard deviation of the cosines in the corpus.
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

import numpy as np

from agents.recall import bm25, relevance
from agents.recall.corpus import Corpus, Flags, Floats, Ints, day_number
from agents.recall.question import Question
from agents.recall.terms import Word
from agents.recall.turns import Turns

KEYWORDS = 3.5  # for a word that no other passage has
WORDY = 12  # In a query with more words, each counts for less: some are bound to match.
UNEMBEDDED = 1.7  # Keywords stand in for the meaning of a passage that has no embedding yet.
NAME_AS_KEYWORD = 0.3  # People say the name of whoever they talk to, and seldom their own.
NEIGHBOURS = {1: 0.45, -1: 0.2, 2: 0.15, -2: 0.1}  # by turns back: an answer follows its question
THREAD = 0.6
RECORD = 0.5  # A record has no neighbours, and is more to the point than its message.
QUESTION = 0.7  # A turn that only asks is most like the query, and holds no answer.
SPEAKER = 5.0
DATE = 8.0
DAYS_BEFORE, DAYS_AFTER = 2, 7  # how the date's pull fades: things are mostly told afterwards
LINKS, LINK_SOURCES, LINK_TERMS = 1.5, 3, 10
LINKS_MOST = 2.0  # A near copy of a good turn shares all its words, and is no lead.
LENGTH = 1.0  # The best of many passages is good by chance.

# A few cosines say little of their spread, so this many typical ones are counted with them.
_TYPICAL, _TYPICAL_MEAN, _TYPICAL_SPREAD = 10, 0.1, 0.12


@dataclass(frozen=True)
class Ranked:
    passage_id: int  # the best passage of its message or record
    previous_id: int | None  # that of the turn before
    signals: dict[str, float]
    relevant: bool

    @property
    def score(self) -> float:
        return sum(self.signals.values())


class _Match(NamedTuple):
    """How each passage by itself answers one part of the question."""

    keywords: Floats
    meaning: Floats
    mentions: Floats  # of the speakers whom the question names
    similarity: Floats
    coverage: Floats

    def or_better(self, other: "_Match") -> "_Match":
        return _Match(*map(np.maximum, self, other))


def rank(corpus: Corpus, question: Question, *, count: int) -> list[Ranked]:
    """The best so many. A turn that has nothing to do with the question is never among them."""
    if not len(corpus):
        return []
    turns, index = Turns(corpus), bm25.Index(corpus)
    asked = [term for part in question.parts for word in part.words for term in word]
    spoke = np.isin(turns.speaker, asked)
    names = set(turns.speaker[spoke].tolist())
    similarities = corpus.similarities or [np.full(len(corpus), np.nan)] * len(question.parts)
    match = reduce(
        _Match.or_better,
        (
            _match(index, part.words, names, similarity)
            for part, similarity in zip(question.parts, similarities, strict=True)
        ),
    )
    best = turns.best_passages(match.keywords + match.meaning)
    signals = {
        "keywords": match.keywords[best],
        "meaning": match.meaning[best],
        "length": -LENGTH * np.log(turns.sizes),
    }
    own = np.maximum(_total(signals.values()), 0)
    timely = _timeliness(turns, question)
    unanswering = QUESTION * own * corpus.only_asks[best]
    signals |= {
        "question": -unanswering,
        "neighbours": _total(share * turns.earlier(own, n) for n, share in NEIGHBOURS.items()),
        "thread": THREAD * turns.best_nearby(own - unanswering) * ~turns.is_record,
        "record": (THREAD + RECORD) * own * turns.is_record,
        "speaker": _speaker(turns, question, spoke, match.mentions[best] > 0, own - unanswering),
        "date": DATE * timely,
    }
    # A named date counts as one more word, which the turns of that date have.
    coverage = match.coverage[best] + (timely == 1) / (len(question.parts[0].words) + 1)
    near, relevant = relevance.judge(turns, match.similarity[best], coverage)
    near |= signals["keywords"] > 0
    sources = _top(_total(signals.values()), near, LINK_SOURCES)
    signals["links"] = np.minimum(LINKS * _second_hop(index, best, sources, asked), LINKS_MOST)

    ids = corpus.passage[best]
    previous = turns.earlier(ids, 1)
    return [
        Ranked(
            int(ids[turn]),
            int(previous[turn]) or None,
            {name: float(values[turn]) for name, values in signals.items() if values[turn]},
            bool(relevant[turn]),
        )
        for turn in _top(_total(signals.values()), near, count, ties=turns.days)
    ]


def _match(index: bm25.Index, words: list[Word], names: set[int], similarity: Floats) -> _Match:
    found = dict(zip(words, index.look_up(words), strict=True))
    naming = [postings for word, postings in found.items() if names.intersection(word)]
    telling = [postings for word, postings in found.items() if names.isdisjoint(word)]
    mentions = index.scores(naming)
    weight = KEYWORDS * min(1, WORDY / max(len(words), 1)) ** 0.5
    keywords = weight * (index.scores(telling) + NAME_AS_KEYWORD * mentions)
    meaning = _standardised(similarity)
    if meaning.any():
        keywords[np.isnan(similarity)] *= UNEMBEDDED
    return _Match(keywords, meaning, mentions, similarity, index.coverage(telling or naming))


def _total(parts: Iterable[Floats]) -> Floats:
    return reduce(np.add, parts)


def _standardised(similarity: Floats) -> Floats:
    known = similarity[~np.isnan(similarity)]
    count = len(known) + _TYPICAL
    mean = (known.sum() + _TYPICAL * _TYPICAL_MEAN) / count
    variance = (np.square(known - mean).sum() + _TYPICAL * _TYPICAL_SPREAD**2) / count
    return np.where(np.isnan(similarity), 0.0, (similarity - mean) / np.sqrt(variance))


def _speaker(
    turns: Turns, question: Question, spoke: Flags, mentions: Flags, own: Floats
) -> Floats:
    """A record counts as the user's own words, and as those of anyone whom it names."""
    if spoke.any():
        records = turns.is_record & (mentions | turns.by_user[spoke].any())
        return np.where(spoke | records, SPEAKER, 0.0)
    # Nearly every question says "I", so that at most doubles what a turn has earned by itself.
    return np.where(turns.by_user == question.of_user, np.minimum(own, SPEAKER), 0.0)


def _timeliness(turns: Turns, question: Question) -> Floats:
    """1 inside a period that the question names, fading to 0 outside."""
    distance = np.full(len(turns), np.inf)
    for period in question.periods:
        early = (day_number(period.first) - turns.days) / DAYS_BEFORE
        late = (turns.days - day_number(period.last) - 1) / DAYS_AFTER
        distance = np.minimum(distance, np.maximum(early, late))
    return np.where(distance < 5, np.exp(-distance.clip(0, 5)), 0.0)


def _second_hop(index: bm25.Index, best: Ints, sources: Ints, asked: list[int]) -> Floats:
    """Searches again, for the rare names and terms in the best turns that the question lacks."""
    held = Counter(term for turn in sources for term in set(index.terms_of(best[turn])))
    terms = sorted(held.keys() - asked)
    leads = [
        (held[term] * postings.rarity, postings)
        for term, postings in zip(terms, index.look_up([(t,) for t in terms]), strict=True)
        if len(postings.passages) > held[term]
    ]
    leads.sort(key=lambda lead: -lead[0])
    scores = index.scores([postings for _, postings in leads[:LINK_TERMS]])[best]
    scores[sources] = 0
    scores[sources] = scores.max()  # A hop must not overtake the turns that it came from.
    return scores


def _top(scores: Floats, among: Flags, count: int, ties: Floats | None = None) -> Ints:
    turns = np.flatnonzero(among)
    if len(turns) > count:
        turns = turns[scores[turns] >= np.partition(scores[turns], -count)[-count]]
    later = np.zeros(len(turns)) if ties is None else -ties[turns]
    return turns[np.lexsort((later, -scores[turns]))][:count]
