"""Patterns over words, as the language data writes them. docs/extraction.md gives the syntax.

A set of places between words is the bits of an integer, and each step of a pattern moves them all
at once. Nothing backtracks, so no text can make a pattern slow.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

_PIECE = re.compile(r"\[\w+:|\]|!?\(|\)[?*+]?|\{\w+\}[?*+]?|[^\s()\[\]]+")
_CONTINUED = re.compile(r"(?<=\S[|&])\n +|\n(?= )")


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
        self.words, self._flags = tuple(words), tuple(flags)
        self.end = 1 << len(self.words)
        self.anywhere = 2 * self.end - 1
        self.having = dict.fromkeys(["_", *self._flags], self.end - 1)
        for place, word in enumerate(self.words):
            for feature in word.features:
                self.having[feature] = self.having.get(feature, 0) | 1 << place
        self.features = frozenset(self.having)
        self.reached: dict[tuple[str, int], int] = {}  # by the phrases that many patterns share

    def without(self, spans: Iterable[range]) -> "Phrase":
        gone = {place for span in spans for place in span}
        if not gone:
            return self
        left = (word for place, word in enumerate(self.words) if place not in gone)
        return Phrase(left, self._flags)

    def __getitem__(self, span: range) -> tuple[Word, ...]:
        return self.words[span.start : span.stop]


class Step(NamedTuple):
    move: Callable[[Phrase, int], int]
    # It can only match where some word has a feature of each set, which is quick to rule out.
    needs: tuple[frozenset[str], ...] = ()


Parts = list[tuple[str, Step]]  # each capture under its name, and what lies around them under none
Captures = dict[str, range]


class Patterns:
    """One pattern to a line. An indented line continues the one above, and # begins a comment."""

    def __init__(self, source: str, phrases: "Phrases") -> None:
        lines = [_Parser(line, phrases).parts() for line in _lines(source)]
        self._lines = [(_sequence([step for _, step in parts]), parts) for parts in lines]

    def occur_in(self, phrase: Phrase) -> bool:
        return any(self._matching(phrase))

    def captures(self, phrase: Phrase) -> Iterator[Captures]:
        """For each pattern that matches: the earliest captures, each as long as it can be."""
        for parts in self._matching(phrase):
            yield _captured(parts, phrase, phrase.anywhere) or {}

    def spans(self, phrase: Phrase) -> Iterator[range]:
        """Every place where a pattern matches or, if it has one, where its capture does."""
        for parts in self._matching(phrase):
            starts = phrase.anywhere
            if len(parts) > 1:
                starts, parts = parts[0][1].move(phrase, starts), parts[1:]
            marked = [("span", parts[0][1]), *parts[1:]]
            for start in _places(starts):
                if found := _captured(marked, phrase, 1 << start):
                    yield found["span"]

    def _matching(self, phrase: Phrase) -> Iterator[Parts]:
        lacks = phrase.features.isdisjoint
        for (move, needs), parts in self._lines:
            if not any(map(lacks, needs)) and move(phrase, phrase.anywhere):
                yield parts


class Phrases:
    """The patterns that others use by {name}."""

    def __init__(self, sources: Mapping[str, str]) -> None:
        self._sources = sources
        self._steps: dict[str, Step] = {}

    def __getitem__(self, name: str) -> Step:
        if name not in self._steps:
            choices = [_Parser(line, self).choice() for line in _lines(self._sources[name])]
            self._steps[name] = _remembered(name, _either(choices))
        return self._steps[name]


def _lines(source: str) -> list[str]:
    lines = _CONTINUED.sub("", source).splitlines()
    return [line for line in lines if line.strip() and not line.startswith("#")]


def _captured(parts: Parts, phrase: Phrase, reached: int) -> Captures | None:
    if not (parts and reached):
        return {} if reached else None
    (name, step), *rest = parts
    if not name:
        return _captured(rest, phrase, step.move(phrase, reached))
    for start in _places(reached):
        for stop in reversed(_places(step.move(phrase, 1 << start))):
            if (later := _captured(rest, phrase, 1 << stop)) is not None:
                return {name: range(start, stop), **later}
    return None


def _places(bits: int) -> list[int]:
    return [place for place in range(bits.bit_length()) if bits >> place & 1]


class _Parser:
    def __init__(self, line: str, phrases: Phrases) -> None:
        self._line, self._phrases = line, phrases
        self._pieces: list[str] = _PIECE.findall(line)[::-1]

    def parts(self) -> Parts:
        parts = [("", self.choice())]
        while self._pieces:
            name = self._bracket("[")[1:-1]
            parts.append((name, self.choice()))
            self._bracket("]")
            parts.append(("", self.choice()))
        return parts

    def choice(self) -> Step:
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
            group = _repeated(self.choice(), self._bracket(")")[-1])
            return _not_before(group) if piece == "!(" else group
        name = piece.rstrip("?*+")
        return _repeated(self._phrases[name[1:-1]] if name[0] == "{" else _word(name), piece[-1])

    def _bracket(self, wanted: str) -> str:
        if not (self._pieces and self._pieces[-1].startswith(wanted)):
            raise ValueError(f"The brackets of this pattern don't match: {self._line}")
        return self._pieces.pop()


_MARKS = {
    "^": Step(lambda phrase, at: at & 1),
    "$": Step(lambda phrase, at: at & phrase.end),
    "...": Step(lambda phrase, at: 2 * phrase.end - (at & -at)),
}


def _word(source: str) -> Step:
    tests = [(t.startswith("!"), frozenset(t.lstrip("!").split("|"))) for t in source.split("&")]

    def move(phrase: Phrase, at: int) -> int:
        for negated, features in tests:
            having = 0
            for feature in features & phrase.features:
                having |= phrase.having[feature]
            if not (at := at & (~having & phrase.end - 1 if negated else having)):
                break
        return at << 1

    return Step(move, tuple(wanted for negated, wanted in tests if not (negated or "_" in wanted)))


def _sequence(steps: list[Step]) -> Step:
    moves = [step.move for step in steps]

    def move(phrase: Phrase, at: int) -> int:
        for each in moves:
            if not (at := each(phrase, at)):
                break
        return at

    needs = tuple(need for step in steps for need in step.needs)
    return steps[0] if len(steps) == 1 else Step(move, needs)


def _either(steps: list[Step]) -> Step:
    def move(phrase: Phrase, at: int) -> int:
        reached, lacks = 0, phrase.features.isdisjoint
        for each, needs in steps:
            if not (needs and lacks(needs[-1])):
                reached |= each(phrase, at)
        return reached

    if len(steps) == 1:
        return steps[0]
    if not all(step.needs for step in steps):
        return Step(move)
    return Step(move, (frozenset().union(*(step.needs[-1] for step in steps)),))


def _not_before(ahead: Step) -> Step:
    def move(phrase: Phrase, at: int) -> int:
        if not ahead.move(phrase, at):
            return at
        return sum(1 << place for place in _places(at) if not ahead.move(phrase, 1 << place))

    return Step(move)


def _repeated(step: Step, mark: str) -> Step:
    once = step.move

    def any_number(phrase: Phrase, at: int) -> int:
        new = at
        while new := once(phrase, new) & ~at:
            at |= new
        return at

    match mark:
        case "?":
            return Step(lambda phrase, at: at | once(phrase, at))
        case "*":
            return Step(any_number)
        case "+":
            return _sequence([step, Step(any_number)])
    return step


def _remembered(name: str, step: Step) -> Step:
    def move(phrase: Phrase, at: int) -> int:
        if (name, at) not in phrase.reached:
            phrase.reached[name, at] = step.move(phrase, at)
        return phrase.reached[name, at]

    return Step(move, step.needs)
