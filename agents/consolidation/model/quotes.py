"""Finds a model's quote in a message, and the sentence that it stands in."""

import re
import unicodedata

from agents.consolidation.model.passages import Passage, Span
from agents.consolidation.rules.sentences import sentences_of

_ALIKE = str.maketrans("ё–—", "е--", "\"'`«»„“”‘’")
_AROUND = " .,;:!?…-"


class Quotes:
    def __init__(self, passage: Passage) -> None:
        self._sentences = list(sentences_of(passage.text))
        self._parts = [_simplified(passage.text, span) for span in passage.visible]

    def find(self, quote: str) -> Span | None:
        """Whole words within one visible span, whatever their case, spacing and quote marks."""
        wanted = _simplified(quote, (0, len(quote)))[0].strip(_AROUND)
        if not any(map(str.isalnum, wanted)):
            return None
        pattern = re.compile(rf"(?<!\w){re.escape(wanted)}(?!\w)")
        for simple, places in self._parts:
            if found := pattern.search(simple):
                return places[found.start()][0], places[found.end() - 1][1]
        return None

    def sentence(self, quote: Span) -> Span:
        """From the start of the quote's first sentence to the end of its last."""
        start, stop = quote
        for each in self._sentences:
            if each.start < quote[1] and quote[0] < each.stop:
                start, stop = min(start, each.start), max(stop, each.stop)
        return start, stop


def _simplified(text: str, span: Span) -> tuple[str, list[Span]]:
    """The span's text as it is compared, and where each character of that came from."""
    simple: list[str] = []
    places: list[Span] = []
    for letter in re.compile(r"\s+|.[\u0300-\u036f]*").finditer(text, *span):
        alike = unicodedata.normalize("NFC", letter[0]).casefold().translate(_ALIKE)
        for character in " " if alike.isspace() else alike:
            simple.append(character)
            places.append(letter.span())
    return "".join(simple), places
