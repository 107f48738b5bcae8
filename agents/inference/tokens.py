"""Counts tokens with no network: the vocabularies are compiled into the library."""

import importlib.util
import operator
import re
from collections.abc import Callable
from functools import cache
from importlib.machinery import PathFinder
from types import ModuleType

# auto is the greater of the two counts. bytes is a bound for any model.
TOKENIZERS = ("auto", "o200k_base", "cl100k_base", "bytes")
_SURROGATE = re.compile("[\ud800-\udfff]")
# No token spans these places, so the counts of what lies on either side add up.
_SEAM = re.compile(r'(?<=[^\W_])[ \n,.:;"，。]|(?<=[A-Za-z])[0-9]')
_STRETCH_CHARS = 2_000


def count(text: str, tokenizer: str = "auto") -> int:
    """A special token such as `<|endoftext|>` counts as the plain text that it is."""
    return max(_counts(text, tokenizer))


def cut(text: str, most: int, tokenizer: str = "auto") -> str:
    """A prefix of at most `most` tokens, which one more character would take past that.

    Counts don't always rise with length, so a still longer prefix might fit too.
    """
    start, spent = 0, [0] * len(_counters(tokenizer))

    def up_to(end: int) -> list[int]:
        return list(map(operator.add, spent, _counts(text[start:end], tokenizer)))

    while seam := _SEAM.search(text, start + _STRETCH_CHARS):
        if max(counts := up_to(seam.start())) > most:
            break
        start, spent = seam.start(), counts
    end = seam.start() if seam else len(text)
    fits, too_long = start, min(start + max(4 * (most - max(spent)), 1), end)
    while max(up_to(too_long)) <= most:
        if too_long == len(text):
            return text
        fits, too_long = too_long, min(2 * too_long - start, end)
    while too_long - fits > 1:
        middle = (fits + too_long) // 2
        if max(up_to(middle)) <= most:
            fits = middle
        else:
            too_long = middle
    return text[:fits]


def _counts(text: str, tokenizer: str) -> list[int]:
    counters = _counters(tokenizer)
    try:
        return [counter(text) for counter in counters]
    except UnicodeEncodeError:
        return _counts(_SURROGATE.sub("\ufffd", text), tokenizer)


@cache
def _counters(tokenizer: str) -> tuple[Callable[[str], int], ...]:
    if tokenizer not in TOKENIZERS:
        raise ValueError(f"The tokenizer must be one of: {', '.join(TOKENIZERS)}.")
    if tokenizer == "bytes":
        return (lambda text: len(text.encode()),)
    if tokenizer == "auto":
        return _counters("o200k_base") + _counters("cl100k_base")
    return (_library().tokenizer_for_encoding(tokenizer).count,)


@cache
def _library() -> ModuleType:
    """The compiled part alone. Importing its package would copy every vocabulary into dicts."""
    package = importlib.util.find_spec("bpe_openai")
    spec = package and PathFinder.find_spec("_bindings", package.submodule_search_locations)
    if not (spec and spec.loader):
        raise ModuleNotFoundError("bpe_openai._bindings")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
