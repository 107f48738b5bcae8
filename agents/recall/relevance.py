"""Whether a turn bears on the question at all. A score can't say: it only ranks."""

import numpy as np

from agents.recall.corpus import Flags, Floats
from agents.recall.turns import Turns

NEAR = 0.15  # the similarity at which a turn that shares no word is worth showing
RELEVANT = 0.28  # of similarity and the worth of shared words together
WORDS_WORTH = 0.3  # So all the words of the question are enough.
WORDS_ALONE = 0.3  # the share of them that is enough where there is no embedding


def judge(turns: Turns, similarity: Floats, coverage: Floats) -> tuple[Flags, Flags]:
    """Which turns are near enough to show, and which of those are relevant.

    `similarity` is 0 for unrelated texts and 1 for the same, or NaN. `coverage` is the share of
    the question's words that the turn has, each weighed by its rarity.
    """
    by_both = np.maximum(similarity, 0) + WORDS_WORTH * coverage >= RELEVANT
    relevant = np.where(np.isnan(similarity), coverage >= WORDS_ALONE, by_both)
    # "Yes, in May" shares nothing with the question that it answers.
    beside = turns.earlier(relevant, 1) | turns.earlier(relevant, -1)
    return relevant | beside | (similarity >= NEAR), relevant
