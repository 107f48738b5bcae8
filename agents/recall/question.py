"""What a query's words say: its terms, the dates that it names, and whose words it asks for."""

import re
from dataclasses import dataclass
from datetime import date

from agents.core import limits
from agents.core.text import fold
from agents.recall import dates, terms
from agents.recall.language import languages


@dataclass(frozen=True)
class Question:
    words: list[terms.Word]
    periods: list[dates.Period]
    of_user: bool | None  # "Where did I park?" is True, and "What did you suggest?" is False.


def read(query: str, today: date) -> Question:
    folded = fold(query)
    of_user = None
    if any(re.search(language.assistant, folded) for language in languages()):
        of_user = False
    elif any(re.search(language.oneself, folded) for language in languages()):
        of_user = True
    words = list(dict.fromkeys(terms.words(query)))[: limits.QUERY_TERMS]
    return Question(words, dates.named_in(query, today), of_user)
