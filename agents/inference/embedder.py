"""The embedder that MEMORYADMIN_EMBEDDER names."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import cache, cached_property
from typing import Protocol

import numpy as np
from django.conf import settings
from numpy.typing import NDArray

from agents.inference import baselines, endpoint, local, sources
from agents.inference.errors import InferenceFailed
from agents.inference.runtime import Model
from agents.inference.states import State


class Embedder(Hashable, Protocol):
    """Any call may raise `InferenceFailed`. Never make one inside a transaction."""

    space: int  # Vectors can be compared only if theirs is the same. Never 0.

    @property
    def baseline(self) -> float:
        """The cosine of unrelated texts, which differs widely between models."""

    def embed_query(self, text: str) -> NDArray[np.float32]:
        """Of unit length."""

    def embed_passages(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """A row of unit length for each."""


def current() -> Embedder | None:
    """None unless it is ready. Never waits for a download, but starts one if that is needed."""
    if sources.is_address(settings.EMBEDDER):
        try:
            return endpoint.configured()
        except InferenceFailed:
            return None
    model = local.model("embedder")
    prefixes = settings.EMBEDDER_QUERY_PREFIX, settings.EMBEDDER_PASSAGE_PREFIX
    return _local(model, *prefixes) if model else None


def state() -> State:
    """Loads no model and calls no endpoint. One that is failing is ready, with a problem."""
    if sources.is_address(settings.EMBEDDER):
        try:
            return endpoint.configured().state()
        except InferenceFailed as failure:
            return State("off", problem=failure.problem)
    found = local.state("embedder")
    ready = current() if found.status == "ready" else None
    return replace(found, space=ready.space) if ready else found


class _LocalEmbedder:
    def __init__(self, model: Model, query_prefix: str, passage_prefix: str) -> None:
        recipe = model.note.recipe
        self._model = model
        self._query_prefix = query_prefix or recipe.query_prefix
        self._passage_prefix = passage_prefix or recipe.passage_prefix
        self.space = sources.space_of(
            model.note.digest,
            recipe.most_tokens,
            recipe.pooling,
            recipe.lower_case,
            self._passage_prefix,
        )

    @cached_property
    def baseline(self) -> float:
        return baselines.mean_cosine(
            np.stack([self.embed_query(query) for query in baselines.QUERIES]),
            self.embed_passages(baselines.PASSAGES),
        )

    def embed_query(self, text: str) -> NDArray[np.float32]:
        return self._model.embed(self._query_prefix + text)

    def embed_passages(self, texts: Sequence[str]) -> NDArray[np.float32]:
        if not texts:
            return np.empty((0, 0), np.float32)
        return np.stack([self._model.embed(self._passage_prefix + text) for text in texts])


_local = cache(_LocalEmbedder)
