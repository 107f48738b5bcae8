"""Fixtures that turn models on, since tests have none by default. Import the ones you need.

`real_embedder` and `real_reranker` are the default models. The first use on a machine downloads
them. `scripted_endpoint` is an embeddings endpoint that needs no model.
"""

import json
import re
import time
import zlib
from unittest.mock import patch

import pytest

from agents.inference import background, embedder, endpoint, reranker
from tests.loopback import Loopback

DOWNLOAD_SECONDS = 900


def settled(model):
    """The state of `embedder` or `reranker`, once it is no longer loading."""
    deadline = time.monotonic() + DOWNLOAD_SECONDS
    # Beside other tests, a process of low priority would hardly get to run.
    with patch.object(background, "NICENESS", 0):
        while (state := model.state()).status == "loading":
            assert time.monotonic() < deadline, state
            time.sleep(0.02)
    return state


def ready(model):
    state = settled(model)
    assert state.status == "ready", state.problem
    return model.current()


@pytest.fixture
def real_embedder(settings):
    settings.EMBEDDER = ""
    yield ready(embedder)
    background.stop()


@pytest.fixture
def real_reranker(settings):
    settings.RERANKER = ""
    yield ready(reranker)
    background.stop()


class ScriptedEndpoint(Loopback):
    """Texts are alike as far as they share words, or words that `synonyms` maps to the same one.

    A text with one of the `refused` words gets the status `refusal`.
    Set `failure` to an answer of a `Loopback`,
    such as `(503, {})`, to give that in place of any vectors.
    """

    def __init__(self):
        super().__init__(self._embeddings)
        self.dimensions, self.synonyms, self.refused, self.failure = 256, {}, set(), None
        self.refusal = 400

    @property
    def texts(self):
        return [text for each in self.received for text in json.loads(each.body)["input"]]

    def vector(self, text):
        vector = [0.0] * self.dimensions
        for word in re.findall(r"\w+", text.lower()) or [""]:
            vector[zlib.crc32(self.synonyms.get(word, word).encode()) % self.dimensions] += 1
        return vector

    def recover(self):
        """Ends the failure, and the pause that the embedder keeps after one."""
        self.failure = None
        endpoint.shared.cache_clear()

    def _embeddings(self, received):
        texts = json.loads(received.body)["input"]
        if self.failure:
            return self.failure
        if not all(texts) or any(word in text for text in texts for word in self.refused):
            return self.refusal, {"error": {"type": "invalid_request_error"}}
        rows = [{"index": n, "embedding": self.vector(text)} for n, text in enumerate(texts)]
        return 200, {"data": rows[::-1]}  # Only `index` gives the order.


@pytest.fixture
def scripted_endpoint(settings):
    """Another value of `settings.EMBEDDER_MODEL` makes it another model, with another space."""
    with ScriptedEndpoint() as server:
        settings.EMBEDDER, settings.EMBEDDER_MODEL = f"{server.url}/v1", "scripted"
        yield server
    endpoint.shared.cache_clear()
