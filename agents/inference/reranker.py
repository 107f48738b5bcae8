"""The reranker that MEMORYADMIN_RERANKER names. It reads a query and a passage together."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from django.conf import settings

from agents.inference import local
from agents.inference.errors import InferenceFailed
from agents.inference.runtime import Model
from agents.inference.sources import Source
from agents.inference.states import State

THREADS = 2


class Reranker:
    def __init__(self, model: Model) -> None:
        self._model = model

    def score(self, query: str, passages: Sequence[str]) -> list[float]:
        """A logit for each passage: the higher, the better. May raise `InferenceFailed`."""
        with ThreadPoolExecutor(THREADS) as pool:
            return list(pool.map(partial(self._model.score, query), passages))


def current() -> Reranker | None:
    """None unless it is ready. Never waits for a download, but starts one if that is needed."""
    try:
        wanted = source()
    except InferenceFailed:
        return None
    model = local.model(wanted) if wanted else None
    return Reranker(model) if model else None


def state() -> State:
    """Loads no model."""
    try:
        wanted = source()
    except InferenceFailed as failure:
        return State("off", problem=failure.problem)
    if wanted is None:
        return State("off")
    return State("ready", wanted.name) if local.model(wanted) else local.unready_state(wanted)


def source() -> Source | None:
    return None if settings.RERANKER == "off" else local.source_for("reranker", settings.RERANKER)
