"""The Russian dictionary. It is loaded when the first Russian word needs it."""

import re
from functools import cache
from typing import Any

CYRILLIC = re.compile("[а-яё]", re.IGNORECASE)


def readings(word: str) -> list[Any]:
    """pymorphy3's parses of the word, the likeliest first. A word in another script has none."""
    return _analyzer().parse(word) if CYRILLIC.search(word) else []


def dictionary_form(word: str) -> str:
    """A word that the dictionary lacks is left as it is: guessing takes ten times as long."""
    return str(readings(word)[0].normal_form) if _analyzer().word_is_known(word) else word


@cache
def _analyzer() -> Any:
    import pymorphy3

    return pymorphy3.MorphAnalyzer()
