"""What a query's words say: its terms, the dates that it names, and whose words it asks for."""

import re
from collections import defaultdict
from dataclasses import dataclass
from datetime import date
from functools import cache

from agents.core import limits, russian
from agents.core.text import fold
from agents.recall import dates, terms
from agents.recall.language import languages

_SHORT_CHARS = 300
_SENTENCE = re.compile(r"\S.*?(?:[.!?…]+(?=\s)|[。！？]|$)", re.MULTILINE)
_PARTS = 3


@dataclass(frozen=True)
class Part:
    text: str
    words: list[terms.Word]


@dataclass(frozen=True)
class Question:
    parts: list[Part]  # the whole, and then those sentences of a long one that may be its point
    periods: list[dates.Period]
    of_user: bool | None  # "Where did I park?" is True, and "What did you suggest?" is False.

    @property
    def point(self) -> str:
        """For a model that can read only one short text."""
        return " ".join(part.text for part in self.parts[1:] or self.parts)


def read(query: str, today: date) -> Question:
    folded = fold(query)
    of_user = None
    if any(re.search(language.assistant, folded) for language in languages()):
        of_user = False
    elif any(re.search(language.oneself, folded) for language in languages()):
        is_open = any(re.search(language.either, folded) for language in languages())
        of_user = None if is_open else True
    periods = dates.named_in(query, today)
    if periods and not _is_about_the_past(folded):
        # "What shall I cook today?" does not ask for what was said today.
        periods = [period for period in periods if period.last < today and not period.is_guess]
    texts = dict.fromkeys([query, *_points(query)])
    return Question([_part(text) for text in texts], periods, of_user)


def _points(query: str) -> list[str]:
    """A long query's last questions, end and beginning, to be searched for by themselves."""
    sentences: list[str] = _SENTENCE.findall(query) if len(query) > _SHORT_CHARS else []
    questions = [sentence for sentence in sentences if sentence.endswith(("?", "？"))]
    chosen = [*questions[:-3:-1], *sentences[-1:], *sentences[:1]]
    return list(dict.fromkeys(sentence[-_SHORT_CHARS:] for sentence in chosen))[:_PARTS]


def _part(text: str) -> Part:
    words = list(dict.fromkeys(terms.words(text)))[: limits.QUERY_TERMS]
    asked_for = _keys(with_russian=bool(russian.CYRILLIC.search(text)))
    return Part(text, [word + asked_for.get(word[-1], ()) for word in words])


@cache
def _keys(*, with_russian: bool) -> dict[int, terms.Word]:
    """The terms of the profile's keys, by the term of a word that asks for them."""
    found: dict[int, terms.Word] = defaultdict(tuple)
    for language in languages():
        for key, askings in language.keys.items():
            # Reading a Russian word loads the dictionary.
            if with_russian or not russian.CYRILLIC.search(askings):
                for word in terms.words(askings):
                    found[word[-1]] += terms.words(key)[0]
    return dict(found)


def _is_about_the_past(folded: str) -> bool:
    if any(re.search(language.past, folded) for language in languages()):
        return True
    likeliest = (russian.readings(word)[0] for word in re.findall("[а-я]+", folded))
    return any({"VERB", "past"} in reading.tag for reading in likeliest)
