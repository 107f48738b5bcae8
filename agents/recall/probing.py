"""Embeds a question so that its product with a passage says how alike they are, from 0 to 1."""

import logging
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from agents.inference import baselines, embedder
from agents.inference.embedder import Embedder
from agents.inference.errors import InferenceFailed
from agents.inference.runtime import unit
from agents.recall import vectors
from agents.recall.question import Question

logger = logging.getLogger(__name__)

Vector = NDArray[np.float32]

# To a model, "OK." is close to every short query. What these have in common is left out of it.
_FILLER = ("OK.", "Thanks.", "Hello!", "Yes.", "I see.", "Хорошо.", "Привет!", "Понятно.")


@dataclass(frozen=True)
class Probe:
    space: int
    vectors: list[Vector]  # one for each part of the question
    unrelated: float  # the product for a passage that has nothing to do with it


def probe_for(question: Question) -> Probe | None:
    """None if there is no embedder, or it fails."""
    model = embedder.current()
    if not (model and vectors.is_installed()):
        return None
    try:
        embedded = [model.embed_query(part.text) for part in question.parts]
        filler, unrelated = _calibration(model)
        return Probe(model.space, [_aimed(model, v, filler) for v in embedded], unrelated)
    except InferenceFailed as failure:
        logger.warning("The embedder failed on a query: %s.", failure.reason)
        return None


def _aimed(model: Embedder, query: Vector, filler: Vector) -> Vector:
    return np.divide(query - (query @ filler) * filler, 1 - model.baseline, dtype=np.float32)


@lru_cache(maxsize=2)
def _calibration(model: Embedder) -> tuple[Vector, float]:
    embedded = model.embed_passages([*_FILLER, *baselines.PASSAGES])
    filler = unit(embedded[: len(_FILLER)].mean(axis=0))
    queries = [_aimed(model, model.embed_query(query), filler) for query in baselines.QUERIES]
    return filler, baselines.mean_cosine(np.stack(queries), embedded[len(_FILLER) :])
