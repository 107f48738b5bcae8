"""The reranker that MEMORYADMIN_RERANKER names. It reads a query and a passage together."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from agents.inference import local
from agents.inference.runtime import Model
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
    model = local.model("reranker")
    return Reranker(model) if model else None


def state() -> State:
    """Loads no model."""
    return local.state("reranker")
