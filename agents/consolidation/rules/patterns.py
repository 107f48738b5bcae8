"""Patterns over words, as the language data writes them. docs/extraction.md gives the syntax.

A set of places between words is the bits of an integer, and each step of a pattern moves them all
at once. Nothing backtracks, so no text can make a pattern slow.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache

_PIECE = re.compile(r"\[\w+:|\]|!?\(|\)[?*+]?|\{\w+\}[?*+]?|[^\s()\[\]]+")
_CONTINUED = re.compile(r"\n[ \t]+")


@dataclass(frozen=True, slots=True)
class Word:
    text: str
    start: int
    stop: int
    features: frozenset[str]  # its form, "~" before each dictionary form, and its classes
    term: str  # what it has in common with its other forms and its synonyms


class Phrase:
    """Words in a row. Each of the flags holds for all of them."""

    def __init__(self, words: Iterable[Word], flags: Iterable[str] = ()) -> None:
        self.words = tuple(words)
        self.end = 1 << len(self.words)
        self.having = dict.fromkeys(["_", *flags], self.end - 1)
        for place, word in enumerate(self.words):
            for feature in word.features:
                self.having[feature] = self.having.get(feature, 0) | 1 << place
        self.features = frozenset(self.having)

    def without(self, spans: Iterable[range]) -> "Phrase":
        gone = {place for span in spans for place in span}
        if not gone:
            return self
        return Phrase(word for place, word in enumerate(self.words) if place not in gone)

    def __getitem__(self, span: range) -> tuple[Word, ...]:
        return self.words[span.start : span.stop]


Step = Callable[[Phrase, int], int]
Captures = dict[str, range]


class Patterns:
    """One pattern to a line. An indented line continues the one above, and # begins a comment."""

    def __init__(self, source: str, phrases: Mapping[str, str]) -> None:
        self._parts = [_Parser(line, phrases).parts() for line in _lines(source)]
        self._wholes = [_sequence([step for _, step in parts]) for parts in self._parts]

    def occur_in(self, phrase: Phrase) -> bool:
        anywhere = 2 * phrase.end - 1
        return any(whole(phrase, anywhere) for whole in self._wholes)

    def captures(self, phrase: Phrase) -> Iterator[Captures]:
        """For each pattern that matches: the earliest captures, each as long as it can be."""
        for parts in self._matching(phrase):
            if (found := _captured(parts, phrase, 2 * phrase.end - 1)) is not None:
                yield found

    def spans(self, phrase: Phrase) -> Iterator[range]:
        """Every place where a pattern matches or, if it has one, where its capture does."""
        for parts in self._matching(phrase):
            starts = 2 * phrase.end - 1
            if len(parts) > 1:
                starts, parts = parts[0][1](phrase, starts), parts[1:]
            marked = [("span", parts[0][1]), *parts[1:]]
            for start in _places(starts):
                if found := _captured(marked, phrase, 1 << start):
                    yield found["span"]

    def _matching(self, phrase: Phrase) -> Iterator[list[tuple[str, Step]]]:
        anywhere = 2 * phrase.end - 1
        pairs = zip(self._parts, self._wholes, strict=True)
        return (parts for parts, whole in pairs if whole(phrase, anywhere))


def _lines(source: str) -> list[str]:
    lines = _CONTINUED.sub(" ", source).splitlines()
    return [line for line in lines if line.strip() and not line.startswith("#")]


def _captured(parts: list[tuple[str, Step]], phrase: Phrase, reached: int) -> Captures | None:
    if not (parts and reached):
        return {} if reached else None
    (name, step), *rest = parts
    if not name:
        return _captured(rest, phrase, step(phrase, reached))
    for start in _places(reached):
        for stop in reversed(_places(step(phrase, 1 << start))):
            if (later := _captured(rest, phrase, 1 << stop)) is not None:
                return {name: range(start, stop), **later}
    return None


def _places(bits: int) -> list[int]:
    return [place for place in range(bits.bit_length()) if bits >> place & 1]


class _Parser:
    def __init__(self, line: str, phrases: Mapping[str, str]) -> None:
        self._line, self._phrases = line, phrases
        self._pieces: list[str] = _PIECE.findall(line)[::-1]

    def parts(self) -> list[tuple[str, Step]]:
        """Each capture under its name, and what lies around them under none."""
        parts = [("", self._choice())]
        while self._pieces:
            name = self._closer("[")[1:-1]
            parts.append((name, self._choice()))
            self._closer("]")
            parts.append(("", self._choice()))
        return parts

    def _choice(self) -> Step:
        choices: list[list[Step]] = [[]]
        while self._pieces and self._pieces[-1][0] not in "[])":
            if (piece := self._pieces.pop()) == "|":
                choices.append([])
            else:
                choices[-1].append(self._step(piece))
        return _either([_sequence(steps) for steps in choices])

    def _step(self, piece: str) -> Step:
        if piece in _MARKS:
            return _MARKS[piece]
        if piece.endswith("("):
            group = _repeated(self._choice(), self._closer(")")[-1])
            return _not_before(group) if piece == "!(" else group
        name = piece.rstrip("?*+")
        if name.startswith("{"):
            lines = _lines(self._phrases[name[1:-1]])
            step = _either([_Parser(line, self._phrases)._choice() for line in lines])
        else:
            step = _word(name)
        return _repeated(step, piece[-1])

    def _closer(self, bracket: str) -> str:
        if not (self._pieces and self._pieces[-1].startswith(bracket)):
            raise ValueError(f"The brackets of this pattern don't match: {self._line}")
        return self._pieces.pop()


_MARKS: dict[str, Step] = {
    "^": lambda phrase, at: at & 1,
    "$": lambda phrase, at: at & phrase.end,
    "...": lambda phrase, at: 2 * phrase.end - (at & -at),
}


@lru_cache(maxsize=10_000)
def _word(source: str) -> Step:
    tests = [(t.startswith("!"), frozenset(t.lstrip("!").split("|"))) for t in source.split("&")]

    def step(phrase: Phrase, at: int) -> int:
        for negated, features in tests:
            having = 0
            for feature in features & phrase.features:
                having |= phrase.having[feature]
            at &= ~having & phrase.end - 1 if negated else having
        return at << 1

    return step


def _sequence(steps: list[Step]) -> Step:
    def step(phrase: Phrase, at: int) -> int:
        for each in steps:
            if not (at := each(phrase, at)):
                break
        return at

    return steps[0] if len(steps) == 1 else step


def _either(steps: list[Step]) -> Step:
    def step(phrase: Phrase, at: int) -> int:
        reached = 0
        for each in steps:
            reached |= each(phrase, at)
        return reached

    return steps[0] if len(steps) == 1 else step


def _not_before(ahead: Step) -> Step:
    def step(phrase: Phrase, at: int) -> int:
        if not ahead(phrase, at):
            return at
        return sum(1 << place for place in _places(at) if not ahead(phrase, 1 << place))

    return step


def _repeated(once: Step, mark: str) -> Step:
    def any_number(phrase: Phrase, at: int) -> int:
        new = at
        while new := once(phrase, new) & ~at:
            at |= new
        return at

    match mark:
        case "?":
            return lambda phrase, at: at | once(phrase, at)
        case "*":
            return any_number
        case "+":
            return _sequence([once, any_number])
    return once
