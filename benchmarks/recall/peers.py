"""What memoryadmin's search is compared with. Each indexes one history, and then answers."""

import math
import os
import re
import tempfile
from collections import Counter
from collections.abc import Callable
from typing import Any

import Stemmer

from agents.recall.language import languages
from benchmarks.recall.datasets import History, Turn
from benchmarks.recall.offline import load_django

Search = Callable[[str, int], list[Turn]]

_K1, _B = 1.2, 0.75
_COMMON = {word for language in languages() for word in language.common.split()}


def plain_bm25(history: History) -> Search:
    """The textbook formula over whole turns, stemmed and without stop words."""
    stemmer = Stemmer.Stemmer("english")

    def stems(text: str) -> list[str]:
        words = re.findall(r"\w+", text.lower())
        return list(stemmer.stemWords([word for word in words if word not in _COMMON]))

    counts = {turn: Counter(stems(text)) for turn, text in _texts(history).items()}
    having = Counter(stem for count in counts.values() for stem in count)
    lengths = {turn: count.total() for turn, count in counts.items()}
    average = sum(lengths.values()) / len(counts)

    def score(turn: Turn, asked: set[str]) -> float:
        damping = _K1 * (1 - _B + _B * lengths[turn] / average)
        return sum(
            math.log1p((len(counts) - having[stem] + 0.5) / (having[stem] + 0.5))
            * (counts[turn][stem] * (_K1 + 1) / (counts[turn][stem] + damping))
            for stem in asked
        )

    def search(query: str, limit: int) -> list[Turn]:
        asked = set(stems(query))
        return sorted(counts, key=lambda turn: -score(turn, asked))[:limit]

    return search


def mem0(history: History) -> Search:
    """`mem0ai` with `infer=False`, its default vector store, and memoryadmin's own embedder."""
    folder = tempfile.TemporaryDirectory(prefix="mem0-")
    os.environ.update(MEM0_TELEMETRY="False", MEM0_DIR=folder.name)
    from fastembed import SparseTextEmbedding
    from mem0 import Memory

    embedder = _SameEmbedder()
    unused = {"provider": "openai", "config": {"api_key": "never-used"}}
    store = {"path": folder.name, "embedding_model_dims": len(embedder.embed("size"))}
    memory = Memory.from_config(
        {
            "llm": unused,
            "embedder": unused,
            "vector_store": {"provider": "qdrant", "config": store},
            "history_db_path": ":memory:",
        }
    )
    memory.embedding_model = embedder
    # Its keyword encoder would download a list of stop words, and be left out if it can't.
    memory.vector_store._bm25_encoder = SparseTextEmbedding(
        "Qdrant/bm25", specific_model_path=folder.name, stopwords=_COMMON
    )
    turns = {}
    for turn, text in _texts(history).items():
        added = memory.add(text, user_id="subject", infer=False)
        turns[added["results"][0]["id"]] = turn

    def search(query: str, limit: int, _kept: object = folder) -> list[Turn]:
        found = memory.search(query, filters={"user_id": "subject"}, top_k=limit)
        return [turns[result["id"]] for result in found["results"]]

    return search


class _SameEmbedder:
    def __init__(self) -> None:
        load_django()
        from agents.inference import embedder

        if (model := embedder.current()) is None:
            raise SystemExit("The embedder is not in this machine's cache yet.")
        self._model = model

    def embed(self, text: str, action: str = "add") -> Any:
        if action == "search":
            return self._model.embed_query(text).tolist()
        return self._model.embed_passages([text])[0].tolist()

    def embed_batch(self, texts: list[str], action: str = "add") -> Any:
        return [self.embed(text, action) for text in texts]


def _texts(history: History) -> dict[Turn, str]:
    """With the speaker's name, which memoryadmin also has."""
    return {
        turn: f"{name}: {message['content']}"
        if (name := message.get("name"))
        else str(message["content"])
        for turn, message in history.turns.items()
        if message["content"]
    }
