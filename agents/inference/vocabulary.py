"""Turns a text, or a pair of texts, into a local model's token ids and token types."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from agents.inference import manifest

Encode = Callable[[Sequence[str]], tuple[list[int], list[int]]]

MOST_CHARS = 8000
_START, _END, _UNKNOWN = 0, 2, 3
_xlmr: Any = None  # Only one vocabulary is ever kept as pieces, so all models share it.


def load(folder: Path, note: manifest.Manifest) -> Encode:
    most = note.recipe.most_tokens
    if manifest.PIECES in note.sizes:
        return _from_pieces(folder / manifest.PIECES, most)
    return _from_json(folder / manifest.TOKENIZER, most)


def readable(text: str) -> str:
    """The start of a text, without the lone surrogates that UTF-8 can't carry."""
    return text[:MOST_CHARS].encode(errors="replace").decode()


def _from_json(path: Path, most: int) -> Encode:
    from tokenizers import Tokenizer, Truncation

    tokenizer = Tokenizer.from_file(path)
    tokenizer.padding, tokenizer.truncation = None, Truncation(most)
    compiled = tokenizer.compile()

    def encode(texts: Sequence[str]) -> tuple[list[int], list[int]]:
        given = [readable(text) for text in texts]
        found = compiled.encode(given if len(given) > 1 else given[0], encode_special_tokens=True)
        return found.ids, found.type_ids

    return encode


def _from_pieces(path: Path, most: int) -> Encode:
    from sentencepiece import SentencePieceProcessor

    global _xlmr
    if _xlmr is None:
        _xlmr = SentencePieceProcessor(model_file=str(path))

    def encode(texts: Sequence[str]) -> tuple[list[int], list[int]]:
        # XLM-R numbers its pieces one higher than the file does, and moves the unknown one.
        rows = [[n + 1 if n else _UNKNOWN for n in _xlmr.encode(readable(t))] for t in texts]
        if len(rows) == 1:
            ids = [_START, *rows[0][: most - 2], _END]
        else:
            room = most - 4
            first = rows[0][: max(room // 2, room - len(rows[1]))]
            ids = [_START, *first, _END, _END, *rows[1][: room - len(first)], _END]
        return ids, [0] * len(ids)

    return encode
