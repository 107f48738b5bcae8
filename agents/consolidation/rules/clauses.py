"""Splits a sentence where a new statement, question or request begins."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from agents.consolidation.rules.language import Language, language_of
from agents.consolidation.rules.patterns import Phrase
from agents.consolidation.rules.sentences import Sentence
from agents.consolidation.rules.words import words_of
from agents.core import limits


class TooLong(Exception):
    """The sentence has more words than people put in one of their own."""


@dataclass(frozen=True)
class Clause:
    language: Language
    phrase: Phrase  # without the words that merely open and close it
    untrimmed: Phrase

    @property
    def start(self) -> int:
        return self.phrase.words[0].start

    @property
    def stop(self) -> int:
        return self.phrase.words[-1].stop

    def says(self, name: str) -> bool:
        return self.language.says(name, self.phrase)

    def has(self, feature: str) -> bool:
        return feature in self.phrase.features

    def flagged(self, flags: set[str]) -> "Clause":
        words = self.phrase.words
        own = self.phrase.features.difference(*(word.features for word in words))
        return replace(self, phrase=Phrase(words, own | flags))

    def halves(self) -> Iterator[tuple["Clause", "Clause"]]:
        """Each way to part it into two facts that share a subject, from left to right."""
        words, joints = self.phrase.words, self.language.flags.get("JOINED")
        spans = joints.spans(self.phrase) if joints else ()
        for joint in sorted(spans, key=lambda span: (span.start, -span.stop)):
            first, second = Phrase(words[: joint.start]), Phrase(words[joint.stop :])
            yield Clause(self.language, first, first), Clause(self.language, second, second)


def clauses_of(sentence: Sentence, flags: frozenset[str] = frozenset()) -> list[Clause]:
    """A sentence of nothing but greetings and fillers has none."""
    language = language_of(sentence.text)
    words = words_of(sentence.text, language, sentence.start)
    if len(words) > limits.EXTRACTION_SENTENCE_WORDS:
        raise TooLong
    asked = {"ASKED"} if "?" in sentence.text[-6:] else set()
    whole = Phrase(words, asked)
    flags |= {
        name
        for name, cue in language.regexes.items()
        if name.isupper() and cue.search(sentence.text)
    }
    flags |= {name for name, cue in language.sentence_flags.items() if cue.occur_in(whole)}
    clauses = []
    pieces = list(_pieces(whole, language))
    for piece, kept in pieces:
        untrimmed = Phrase(whole[piece])
        own = {name for name, cue in language.flags.items() if cue.occur_in(untrimmed)}
        if piece is pieces[-1][0] and "GROUNDS" not in own:
            own |= asked
        if any("COLON" in word.features for word in words[kept.stop : piece.stop]):
            own.add("INTRODUCES")
        clauses.append(Clause(language, Phrase(whole[kept], own | flags), untrimmed))
    return clauses


def _pieces(whole: Phrase, language: Language) -> Iterator[tuple[range, range]]:
    """Each clause's words, and those of them that are left after trimming."""
    cuts = {span.start for span in language.patterns["breaks"].spans(whole)}
    start, end = 0, len(whole.words)
    for stop in sorted({*cuts, end} - {0}):
        piece = Phrase(whole.words[start:stop])
        first = max((span.stop for span in language.patterns["openers"].spans(piece)), default=0)
        closers = language.patterns["closers"].spans(piece)
        last = min((span.start for span in closers), default=stop - start)
        if first >= last:
            continue
        if stop < end and language.says("unfinished", Phrase(piece.words[first:])):
            continue
        yield range(start, stop), range(start + first, start + last)
        start = stop
