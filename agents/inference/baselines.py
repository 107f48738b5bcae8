"""Questions and statements that have nothing to do with each other.

Their mean cosine is near 0.05 for one model and near 0.7 for another.
"""

import numpy as np
from numpy.typing import NDArray

QUERIES = (
    "When is my dentist appointment?",
    "Which programming language does she prefer?",
    "What did we decide about the mortgage?",
    "Как зовут мою собаку?",
)
PASSAGES = (
    "The soup needs more salt and a little dill.",
    "We watched the eclipse from a hill outside the town.",
    "He has played the cello in an orchestra for years.",
    "Вчера весь день шёл дождь, и матч отменили.",
)


def mean_cosine(queries: NDArray[np.float32], passages: NDArray[np.float32]) -> float:
    return float((queries @ passages.T).mean())
