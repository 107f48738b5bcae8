"""Okapi BM25 over a corpus. How rare a word is is judged among the passages being searched."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from agents.recall.corpus import Corpus, Floats, Ints
from agents.recall.terms import Word

K1, B = 1.2, 0.2  # Passages are short, and the longer among them say more.
_FEWEST = 50  # In a handful of passages every word would seem common.
_WORDS_COVERED = 4  # No passage has all the words of a long question.
_SIEVE = 0xFFFF


@dataclass(frozen=True)
class Postings:
    """The passages that have a word, and what it adds to each one's score."""

    passages: Ints
    gains: Floats
    rarity: float  # inverse document frequency, over that of a word in one passage alone


class Index:
    def __init__(self, corpus: Corpus) -> None:
        self.terms, self.lengths = corpus.terms, corpus.lengths
        self.ends = np.cumsum(self.lengths)
        self.damping = K1 * (1 - B + B * self.lengths / max(self.lengths.mean(), 1))

    def terms_of(self, passage: int) -> list[int]:
        stop = self.ends[passage]
        return list(self.terms[stop - self.lengths[passage] : stop].tolist())

    def look_up(self, words: Sequence[Word]) -> list[Postings]:
        # One pass over the terms, by their low halves, leaves a few to compare with each word.
        sieve = np.zeros(_SIEVE + 1, np.bool_)
        sieve[[term & _SIEVE for word in words for term in word]] = True
        places = np.flatnonzero(sieve.take(self.terms.view("<u2")[::2]))
        terms, passages = self.terms[places], np.searchsorted(self.ends, places, side="right")
        return [self._postings([passages[terms == term] for term in word]) for word in words]

    def scores(self, found: Sequence[Postings]) -> Floats:
        scores = np.zeros(len(self.lengths))
        for postings in found:
            scores[postings.passages] += postings.gains
        return scores

    def coverage(self, found: Sequence[Postings]) -> Floats:
        """The share of the words that each passage has, by rarity. A few rare ones are all."""
        shares = np.zeros(len(self.lengths))
        whole = sum(sorted(postings.rarity for postings in found)[-_WORDS_COVERED:])
        for postings in found:
            shares[postings.passages] += postings.rarity / whole
        return shares.round(6)

    def _idf(self, having: int) -> float:
        return math.log1p((max(len(self.lengths), _FEWEST) - having + 0.5) / (having + 0.5))

    def _postings(self, occurrences: list[Ints]) -> Postings:
        """A word's forms stand side by side in the index, so the commoner one has its count."""
        passages, counts = np.unique(occurrences[0], return_counts=True)
        for more in occurrences[1:]:
            dense = np.bincount(more, minlength=len(self.lengths))
            dense[passages] = np.maximum(dense[passages], counts)
            passages = np.flatnonzero(dense)
            counts = dense[passages]
        rarity = self._idf(max(len(passages), 1)) / self._idf(1)
        gains = rarity * counts * (K1 + 1) / (counts + self.damping[passages])
        return Postings(passages, gains, rarity)
