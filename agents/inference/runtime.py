"""Runs a prepared model on ONNX Runtime. Nothing is imported or loaded before the first text.

Texts go one at a time: nothing is spent on padding, and no result depends on another text.
"""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agents.inference import manifest, vocabulary
from agents.inference.errors import InferenceFailed, Trouble

MOST_DIMENSIONS = 4000
_loading = threading.Lock()


def _unlock_after_fork() -> None:
    global _loading
    _loading = threading.Lock()


os.register_at_fork(after_in_child=_unlock_after_fork)


def unit(vectors: NDArray[Any]) -> NDArray[np.float32]:
    """Scales a vector, or each row, to length 1."""
    with np.errstate(all="ignore"):
        wide = vectors.astype(np.float64)
        lengths = np.linalg.norm(wide, axis=-1, keepdims=True)
    if not (np.isfinite(lengths).all() and lengths.all()):
        raise InferenceFailed(Trouble.BAD_ANSWER)
    return np.asarray(wide / lengths, np.float32)


class Model:
    """Safe to share between threads. It starts none of its own, so it also survives a fork."""

    def __init__(self, folder: Path, note: manifest.Manifest) -> None:
        self.folder = folder
        self.note = note
        self._loaded: _Loaded | None = None

    def embed(self, text: str) -> NDArray[np.float32]:
        recipe = self.note.recipe
        with self._running() as loaded:
            states = loaded.run(text.lower() if recipe.lower_case else text)
            if states.ndim == 1:  # The graph has pooled them itself.
                return unit(states)
            if recipe.pooling in ("cls", "lasttoken"):
                return unit(states[0 if recipe.pooling == "cls" else -1])
            return unit(states.max(axis=0) if recipe.pooling == "max" else states.mean(axis=0))

    def score(self, query: str, passage: str) -> float:
        with self._running() as loaded:
            logit = float(loaded.run(query, passage).item())
        if not np.isfinite(logit):
            raise InferenceFailed(Trouble.BAD_ANSWER)
        return logit

    @contextmanager
    def _running(self) -> Iterator["_Loaded"]:
        try:
            if self._loaded is None:
                with _loading:
                    self._loaded = self._loaded or _Loaded(self.folder, self.note)
            yield self._loaded
        except InferenceFailed:
            raise
        except Exception as error:  # These libraries' errors have no narrower class in common.
            raise InferenceFailed(Trouble.DAMAGED, type(error).__name__) from error


class _Loaded:
    def __init__(self, folder: Path, note: manifest.Manifest) -> None:
        # It is read at import. Without it, ONNX Runtime reports its use to its makers.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.enable_mem_pattern = False  # It would keep a plan for every length of text.
        options.log_severity_level = 4
        self.table: tuple[NDArray[np.int8], NDArray[np.float32]] | None = None
        if manifest.WORDS in note.sizes:
            # Our graph is fused as far as it pays: SkipLayerNormalization is slower than its parts.
            options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
            self.table = (
                np.load(folder / manifest.WORDS, mmap_mode="r"),
                np.load(folder / manifest.WORD_SCALES, mmap_mode="r"),
            )
        self.session = onnxruntime.InferenceSession(
            folder / manifest.GRAPH, options, providers=["CPUExecutionProvider"]
        )
        self.inputs = [entry.name for entry in self.session.get_inputs()]
        outputs = [entry.name for entry in self.session.get_outputs()]
        self.output = "sentence_embedding" if "sentence_embedding" in outputs else outputs[0]
        self.encode = vocabulary.load(folder, note)

    def run(self, *texts: str) -> NDArray[np.float32]:
        ids, types = (np.array([row], np.int64) for row in self.encode(texts))
        positions = np.arange(ids.size, dtype=np.int64)[None]
        feed: dict[str, NDArray[Any]]
        if self.table:
            words, scales = self.table
            vectors = words[ids] * scales[ids][..., None]
            feed = {"words": vectors, "positions": positions, "types": types}
        else:
            known = {
                "input_ids": ids,
                "attention_mask": np.ones_like(ids),
                "token_type_ids": types,
                "position_ids": positions,
            }
            feed = {name: known[name] for name in self.inputs}
        return np.asarray(self.session.run([self.output], feed)[0][0], np.float32)
