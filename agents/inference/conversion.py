"""Makes the files that `runtime` runs from a model's original ones."""

import hashlib
import os
import shutil
from pathlib import Path

import msgspec
import numpy as np
from safetensors import safe_open

from agents.inference import graph, manifest
from agents.inference.errors import InferenceFailed, Trouble
from agents.inference.layout import SAFETENSORS, Layout
from agents.inference.runtime import MOST_DIMENSIONS, Model
from agents.inference.sources import FORMAT, Role, fingerprint

# For XLM-R's vocabulary `tokenizers` takes 350 MB in each process, and `sentencepiece` 55 MB.
_XLMR_PIECES = "cfc8146abe2a0488e9e2a0c56de7952f7c11ab059eca145a0a727afce0db2865"
_WORD_TABLE = "embeddings.word_embeddings.weight"
_ROWS_AT_ONCE = 8192


def convert(original: Path, layout: Layout, role: Role, target: Path) -> None:
    target.mkdir()
    if layout.weights == [SAFETENSORS]:
        _from_safetensors(original / SAFETENSORS, layout, role, target)
    else:
        for name in layout.weights:
            shutil.copyfile(original / name, target / Path(name).name)
    pieces = original / manifest.PIECES
    has_pieces = pieces.is_file() and _digest(pieces) == _XLMR_PIECES
    vocabulary = manifest.PIECES if has_pieces else manifest.TOKENIZER
    shutil.copyfile(original / vocabulary, target / vocabulary)

    digests = [_digest(original / name) for name in ("config.json", vocabulary, *layout.weights)]
    sizes = {path.name: path.stat().st_size for path in target.iterdir()}
    note = manifest.Manifest(fingerprint(FORMAT, digests), layout.recipe, sizes)
    _try_out(Model(target, note), role)
    (target / manifest.NOTE).write_bytes(msgspec.json.encode(note))
    for path in target.iterdir():
        with path.open("rb") as file:
            os.fsync(file.fileno())


def _from_safetensors(path: Path, layout: Layout, role: Role, target: Path) -> None:
    with safe_open(path, "np") as tensors:
        names = set(tensors.keys())

        def full_name(name: str) -> str:
            for prefix in ("", "bert.", "roberta."):
                if prefix + name in names:
                    return prefix + name
            raise InferenceFailed(Trouble.UNSUPPORTED, f"{SAFETENSORS}: {name}")

        def weight(name: str) -> graph.Floats:
            return np.asarray(tensors.get_tensor(full_name(name)), np.float32)

        table = tensors.get_slice(full_name(_WORD_TABLE))
        if table.get_dtype() not in ("F32", "F16"):
            raise InferenceFailed(Trouble.UNSUPPORTED, f"{SAFETENSORS}: {table.get_dtype()}")
        rows, width = table.get_shape()
        words, scales = np.empty((rows, width), np.int8), np.empty(rows, np.float32)
        for start in range(0, rows, _ROWS_AT_ONCE):
            part = slice(start, min(start + _ROWS_AT_ONCE, rows))
            words[part], scales[part] = graph.quantised(np.asarray(table[part], np.float32), 127)
        np.save(target / manifest.WORDS, words)
        np.save(target / manifest.WORD_SCALES, scales)
        del words

        head: tuple[str, ...] = ()
        if role == "reranker":
            is_bert = layout.config["model_type"] == "bert"
            head = (
                ("pooler.dense", "classifier")
                if is_bert
                else ("classifier.dense", "classifier.out_proj")
            )
        model = graph.encoder(
            weight, layout.config, first_position=layout.first_position, head=head
        )
    (target / manifest.GRAPH).write_bytes(model.SerializeToString())


def _try_out(model: Model, role: Role) -> None:
    if role == "reranker":
        model.score("Does it run?", "It runs.")
    elif (dimensions := len(model.embed("It runs."))) > MOST_DIMENSIONS:
        raise InferenceFailed(Trouble.TOO_WIDE, f"{dimensions} > {MOST_DIMENSIONS}")


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
