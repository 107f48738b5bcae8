"""Puts a corpus's passages in the order of their conversations, as messages and records."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from agents.recall.corpus import Corpus, Flags, Floats, Ints

_PAUSE_DAYS = 0.25  # A longer silence in a thread begins another conversation.


class Turns:
    """A record is a conversation of one turn."""

    def __init__(self, corpus: Corpus) -> None:
        self._order = np.lexsort((corpus.position, corpus.said_at, corpus.group))
        group, position = corpus.group[self._order], corpus.position[self._order]
        self._firsts = np.flatnonzero(_changes(group) | _changes(position))
        self.sizes = np.diff(self._firsts, append=len(corpus))  # in passages
        first = self._order[self._firsts]
        self.days, self.by_user = corpus.days[first], corpus.by_user[first]
        self.speaker, self.is_record = corpus.speaker[first], corpus.position[first] == 0
        paused = np.diff(self.days, prepend=self.days[0]) > _PAUSE_DAYS
        opens = _changes(corpus.group[first]) | paused
        self._openings, self._conversation = np.flatnonzero(opens), np.cumsum(opens) - 1

    def __len__(self) -> int:
        return len(self.sizes)

    def best_passages(self, scores: Floats) -> Ints:
        ordered = scores[self._order]
        is_best = ordered == np.repeat(np.maximum.reduceat(ordered, self._firsts), self.sizes)
        places = np.flatnonzero(is_best)
        return self._order[places[np.searchsorted(places, self._firsts)]]

    def earlier(self, values: NDArray[Any], steps: int) -> NDArray[Any]:
        """For each turn, the value so many turns back in its conversation, or 0. Minus goes on."""
        here, there = slice(abs(steps), None), slice(None, -abs(steps))
        if steps < 0:
            here, there = there, here
        moved = np.zeros_like(values)
        moved[here] = values[there] * (self._conversation[here] == self._conversation[there])
        return moved

    def best_nearby(self, values: Floats) -> Floats:
        """For each turn, the greatest value in its conversation."""
        return np.maximum.reduceat(values, self._openings).take(self._conversation)


def _changes(values: Ints) -> Flags:
    return np.concatenate([[True], values[1:] != values[:-1]])
