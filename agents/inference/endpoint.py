"""An embedder behind an OpenAI-compatible `POST …/embeddings`."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import cache

import msgspec
import numpy as np
from django.conf import settings
from django.utils import timezone
from numpy.typing import NDArray

from agents.core import outbound
from agents.inference import baselines, compatible
from agents.inference.errors import InferenceFailed, TextRefused, Trouble
from agents.inference.runtime import MOST_DIMENSIONS, unit
from agents.inference.sources import space_of
from agents.inference.states import State
from agents.inference.vocabulary import readable

QUERY_TIME = timedelta(seconds=3)
BATCH_TIME = timedelta(seconds=30)
BATCH_TEXTS = 32
ANSWER_BYTES = 8 * 1024 * 1024
# After a failure, calls fail at once for this long, so a dead endpoint slows few searches.
PAUSE = timedelta(seconds=15)

_FOR_NO_TEXT = "-"  # Endpoints refuse an empty string.


class _Row(msgspec.Struct):
    embedding: list[float]
    index: int = 0  # Servers that speak protobuf leave a zero out.


class _Rows(msgspec.Struct):
    data: list[_Row]


class Endpoint:
    def __init__(
        self, base_url: str, model: str, key: str, query_prefix: str, passage_prefix: str
    ) -> None:
        base = outbound.plain_url(base_url)
        if base is None:
            raise InferenceFailed(Trouble.BAD_SETTING, "MEMORYADMIN_EMBEDDER")
        if not model:
            raise InferenceFailed(Trouble.BAD_SETTING, "MEMORYADMIN_EMBEDDER_MODEL")
        if not (key.isascii() and key.isprintable()):
            raise InferenceFailed(Trouble.BAD_SETTING, "MEMORYADMIN_EMBEDDER_KEY")
        self._route = compatible.Route(base, "/embeddings", key, ANSWER_BYTES)
        self._model = model
        self._query_prefix, self._passage_prefix = query_prefix, passage_prefix
        self._dimensions: int | None = None
        self._baseline: float | None = None
        self._paused: tuple[InferenceFailed, datetime] | None = None
        self.space = space_of(self._route.url, model, passage_prefix)

    def state(self) -> State:
        paused = self._paused
        return State("ready", self._model, self.space, paused[0].problem if paused else "")

    @property
    def baseline(self) -> float:
        if self._baseline is None:
            queries = [self._query_prefix + text for text in baselines.QUERIES]
            passages = [self._passage_prefix + text for text in baselines.PASSAGES]
            rows = self._embed(queries + passages, QUERY_TIME)
            self._baseline = baselines.mean_cosine(rows[: len(queries)], rows[len(queries) :])
        return self._baseline

    def embed_query(self, text: str) -> NDArray[np.float32]:
        return self._embed([self._query_prefix + text], QUERY_TIME).ravel()

    def embed_passages(self, texts: Sequence[str]) -> NDArray[np.float32]:
        if not texts:
            return np.empty((0, 0), np.float32)
        given = [self._passage_prefix + text for text in texts]
        batches = (given[at : at + BATCH_TEXTS] for at in range(0, len(given), BATCH_TEXTS))
        return np.concatenate([self._embed(batch, BATCH_TIME) for batch in batches])

    def _embed(self, texts: Sequence[str], time: timedelta) -> NDArray[np.float32]:
        if paused := self._paused:
            last, until = paused
            if (left := until - timezone.now()) > timedelta():
                raise InferenceFailed(last.reason, last.detail, retry_after=left)
            self._paused = last, timezone.now() + time  # One caller finds out for all.
        try:
            rows = self._ask(texts, time)
        except TextRefused:
            self._paused = None
            raise
        except InferenceFailed as failure:
            failure.retry_after = max(PAUSE, failure.retry_after or PAUSE)
            # A copy, since the traceback holds the texts.
            kept = InferenceFailed(failure.reason, failure.detail)
            self._paused = kept, timezone.now() + failure.retry_after
            raise
        self._paused = None
        return rows

    def _ask(self, texts: Sequence[str], time: timedelta) -> NDArray[np.float32]:
        answer = self._post(texts, time)
        if answer.status in (*compatible.REFUSALS, 500):
            # A wrong model name or a fault of the server looks the same. A plain text tells.
            self._rows(self._post(baselines.QUERIES[:1], time), 1)
            raise TextRefused(detail=f"HTTP {answer.status}")
        return self._rows(answer, len(texts))

    def _post(self, texts: Sequence[str], time: timedelta) -> outbound.Answer:
        given = [text if text.strip() else _FOR_NO_TEXT for text in map(readable, texts)]
        return self._route.post({"model": self._model, "input": given}, time)

    def _rows(self, answer: outbound.Answer, count: int) -> NDArray[np.float32]:
        rows = compatible.decode(answer, _Rows).data
        rows.sort(key=lambda row: row.index)
        if [row.index for row in rows] != list(range(count)):
            raise InferenceFailed(Trouble.BAD_ANSWER)
        dimensions = self._dimensions or len(rows[0].embedding)
        if dimensions > MOST_DIMENSIONS:
            raise InferenceFailed(Trouble.TOO_WIDE, f"{dimensions} > {MOST_DIMENSIONS}")
        if any(len(row.embedding) != dimensions for row in rows):
            raise InferenceFailed(Trouble.BAD_ANSWER)
        vectors = unit(np.array([row.embedding for row in rows]))
        self._dimensions = dimensions
        return vectors


shared = cache(Endpoint)


def configured() -> Endpoint:
    """One for each process, so that all its threads know of a failure."""
    return shared(
        settings.EMBEDDER,
        settings.EMBEDDER_MODEL,
        settings.EMBEDDER_KEY,
        settings.EMBEDDER_QUERY_PREFIX,
        settings.EMBEDDER_PASSAGE_PREFIX,
    )
