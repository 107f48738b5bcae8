"""The files of a model that is ready to run, and the note that describes them."""

from pathlib import Path
from typing import Literal

import msgspec

NOTE = "manifest.json"
GRAPH = "model.onnx"
WORDS = "words.npy"
WORD_SCALES = "word-scales.npy"
TOKENIZER = "tokenizer.json"
PIECES = "sentencepiece.bpe.model"

Pooling = Literal["mean", "cls", "max", "lasttoken"]


class Recipe(msgspec.Struct, frozen=True):
    """How the model's makers say that it is used."""

    most_tokens: int
    pooling: Pooling = "mean"
    lower_case: bool = False
    query_prefix: str = ""
    passage_prefix: str = ""


class Manifest(msgspec.Struct, frozen=True):
    digest: str  # Of the original files, and so the same on every machine.
    recipe: Recipe
    sizes: dict[str, int]


def read(folder: Path) -> Manifest | None:
    """None unless the model is all there."""
    try:
        found = msgspec.json.decode((folder / NOTE).read_bytes(), type=Manifest)
        whole = all((folder / name).stat().st_size == size for name, size in found.sizes.items())
    except (OSError, msgspec.DecodeError):
        return None
    return found if whole else None
