"""Finds a suite's words in a text."""

import re
from collections.abc import Iterable
from functools import lru_cache

from agents.core.text import fold

_ANY_ENDING = "*"
UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # Chinese and Japanese put no space between words.
LETTER = rf"[^\W{UNSPACED}]"


def has(text: str, phrase: str) -> bool:
    """As whole words, whatever their case. A `*` after a word allows any ending: «Перм*»."""
    return bool(phrase.strip()) and _pattern(phrase).search(fold(text)) is not None


def has_any(text: str, phrases: Iterable[str]) -> bool:
    return any(has(text, phrase) for phrase in phrases)


@lru_cache(maxsize=1_000)
def _pattern(phrase: str) -> re.Pattern[str]:
    folded = fold(phrase)
    parts = re.split(rf"(?<=\w){re.escape(_ANY_ENDING)}(?![\w*])", folded)
    before = f"(?<!{LETTER})" if re.match(LETTER, folded) else ""
    after = f"(?!{LETTER})" if re.match(LETTER, folded[-1]) else ""
    return re.compile(before + r"\w*+".join(map(re.escape, parts)) + after)
