"""Works out what to ask about a correction, and the words that tell right from wrong."""

import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import Stemmer

from agents.contexts import fence
from agents.core import limits, russian
from agents.core.text import fold
from agents.evaluation import phrases
from agents.evaluation.phrases import LETTER, UNSPACED
from agents.recall import terms, texts

_GAP = "…"
_PHRASE_WORDS = 3
_STEM_CHARS = 4  # A shorter stem begins too many other words.
_QUESTION_WORDS = 12  # on each side of the gap
# "6,000", "-5", "ann@example.com", "doesn't" and "C++" are one word each.
_WORD = re.compile(rf"[{UNSPACED}]|(?:-(?=\d))?{LETTER}+(?:[-.,:/@'’]{LETTER}+)*[+#]*")

Span = tuple[int, int]


@dataclass(frozen=True)
class Side:
    """What a record said, before the correction or after it."""

    statement: str
    key: str = ""
    value: Any = None

    @cached_property
    def shown_value(self) -> str:
        """A context gives only the beginning of a long one."""
        return texts.of_value(fence.brief(self.value))

    def says(self, phrase: str) -> bool:
        return phrases.has(f"{self.key}\n{self.shown_value}\n{self.statement}", phrase)


def telling_words(own: Side, other: Side) -> list[str]:
    """A phrase that only `own` has. There is none if it says nothing that `other` does not."""
    forms = (form for phrase in _candidates(own, other) for form in (_inflected(phrase), phrase))
    fitting = (form for form in forms if len(form) <= limits.SAVED_CASE_PHRASE_CHARS)
    return next(([form] for form in fitting if own.says(form) and not other.says(form)), [])


def question_about(right: Side, evidence: list[str]) -> str:
    """In the statement's language. It gives the evidence away only if nothing else is left."""
    language = _languages()["ru" if russian.CYRILLIC.search(right.statement) else "en"]
    if known := language["keys"].get(right.key):
        return str(known)
    words = _WORD.finditer(right.statement)
    if span := next(_places(right.statement, [word.span() for word in words], evidence), None):
        before, after = right.statement[: span[0]], right.statement[span[1] :]
        gapped = _near(before, -1) + _GAP + _near(after, 1).rstrip(" .!?")
        if terms.words(gapped) and not phrases.has_any(gapped, evidence):
            return f"{gapped}?"
    if right.key:
        return str(language["key"]).format(re.sub(r"[_.]", " ", right.key))
    return str(language["statement"]).format(_near(right.statement, 1).rstrip(" .!?"))


def _candidates(own: Side, other: Side) -> Iterator[str]:
    """The best first."""
    is_plain = isinstance(own.value, str | int | float) and not isinstance(own.value, bool)
    if is_plain and len(own.shown_value.split()) <= _PHRASE_WORDS:
        yield own.shown_value.strip()
    yield from _changes(own.statement, other.statement)
    yield from _changes(own.shown_value, other.shown_value)


def _changes(text: str, other: str) -> Iterator[str]:
    """The words that `other` lacks, each alone and then with its neighbours."""
    words = list(_WORD.finditer(text))
    folded = [fold(word[0]) for word in words], [fold(word) for word in _WORD.findall(other)]
    opcodes = SequenceMatcher(None, *folded).get_opcodes()
    changed = {n for change, i, j, _, _ in opcodes if change != "equal" for n in range(i, j)}
    names = {n for n in changed if _is_name(words[n][0], is_first=n == 0)}
    familiar = terms.set_of(other)

    def weight(place: int) -> tuple[bool, bool, bool, int]:
        """Another form of a word that stays tells least, and a name most."""
        said = terms.set_of(words[place][0])
        return said.isdisjoint(familiar), bool(said), place in names, place

    for place in sorted(changed, key=weight, reverse=True):
        if place in names and place - 1 in names:  # "New York"
            yield text[words[place - 1].start() : words[place].end()]
        # "not" means something only with its neighbour.
        for size in range(1 if terms.words(words[place][0]) else 2, _PHRASE_WORDS + 1):
            for first in range(place, max(place - size, -1), -1):
                if first + size <= len(words):
                    yield text[words[first].start() : words[first + size - 1].end()]


def _is_name(word: str, *, is_first: bool) -> bool:
    """A number counts as one, and so does a word of a script with no capitals."""
    return not word.islower() and not (is_first and word.istitle())


def _inflected(phrase: str) -> str:
    """«Пермь» gives «Перм*», which a reply's «в Перми» has too."""

    def stem(word: re.Match[str]) -> str:
        size = len(Stemmer.Stemmer("russian", 0).stemWord(fold(word[0])))
        is_russian = russian.CYRILLIC.match(word[0][-1])
        return f"{word[0][:size]}*" if is_russian and size >= _STEM_CHARS else word[0]

    return _WORD.sub(stem, phrase)


def _places(text: str, words: list[Span], wanted: list[str]) -> Iterator[Span]:
    """Where a phrase stands in the text, the shortest first."""
    for size in range(2 * _PHRASE_WORDS):
        for (start, _), (_, stop) in zip(words, words[size:], strict=False):
            if phrases.has_any(text[start:stop], wanted):
                yield start, stop


def _near(text: str, direction: int) -> str:
    """Its first few words, or with -1 its last."""
    kept = re.findall(r"\s+|\S+", text)[::direction][: 2 * _QUESTION_WORDS][::direction]
    return re.sub(r"\s+", " ", "".join(kept))[::direction][: limits.QUERY_CHARS // 4][::direction]


@cache
def _languages() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("questions.toml").read_text(encoding="utf-8"))
