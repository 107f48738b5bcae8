"""Loads the language data in `languages/`. Text is matched against every language at once."""

import re
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

from agents.contexts.vocabulary import PointKind
from agents.core.russian import CYRILLIC

_SAME_LETTERS = str.maketrans("ёЁ’", "еЕ'")
_WORD = re.compile(r"[^\W\d_]+")


@dataclass(frozen=True)
class Phrases:
    pattern: re.Pattern[str]

    @classmethod
    def of(cls, lists: Iterable[list[str]]) -> "Phrases":
        either = "|".join(pattern for patterns in lists for pattern in patterns) or "(?!)"
        return cls(re.compile(rf"(?<!\w)(?:{either})(?!\w)", re.IGNORECASE))

    def are_in(self, text: str) -> bool:
        return self.pattern.search(text.translate(_SAME_LETTERS)) is not None

    def spans(self, text: str) -> list[tuple[int, int]]:
        return [found.span() for found in self.pattern.finditer(text.translate(_SAME_LETTERS))]

    def cut_from(self, text: str) -> str:
        for start, stop in reversed(self.spans(text)):
            text = text[:start] + text[stop:]
        return " ".join(text.split())


@dataclass(frozen=True)
class Cue:
    kind: PointKind
    by: list[str]
    phrases: Phrases


@dataclass(frozen=True)
class Complaint:
    name: str
    faults: Phrases
    plain_faults: Phrases
    wishes: Phrases


@dataclass(frozen=True)
class Lexicon:
    abbreviations: Phrases
    negations: Phrases
    idle: Phrases
    asks_for_work: Phrases
    asks_to_choose: Phrases
    alternatives: Phrases
    cues: list[Cue]
    occasions: Phrases
    persons: Phrases
    replies: Phrases
    complaints: list[Complaint]


@dataclass(frozen=True)
class Wording:
    """How derived records are written in one language."""

    recurring: str
    facts: dict[str, str]  # by the complaint's name
    procedures: dict[str, str]


@cache
def lexicon() -> Lexicon:
    every = list(_data().values())

    def phrases(*path: str) -> Phrases:
        return Phrases.of(_at(data, path) for data in every)

    return Lexicon(
        abbreviations=phrases("abbreviations"),
        negations=phrases("negations"),
        idle=phrases("summary", "idle"),
        asks_for_work=phrases("summary", "asks_for_work"),
        asks_to_choose=phrases("summary", "asks_to_choose"),
        alternatives=phrases("summary", "alternatives"),
        cues=[
            Cue(PointKind(cue["kind"]), cue["by"], Phrases.of([cue["patterns"]]))
            for data in every
            for cue in data["summary"]["cues"]
        ],
        occasions=Phrases.of(
            [pattern.replace("MONTH", f"(?:{part['months']})") for pattern in part["occasions"]]
            for part in (data["episodes"] for data in every)
        ),
        persons=phrases("episodes", "persons"),
        replies=phrases("episodes", "replies"),
        complaints=[
            Complaint(
                name,
                faults=phrases("complaints", name, "faults"),
                plain_faults=phrases("complaints", name, "plain_faults"),
                wishes=phrases("complaints", name, "wishes"),
            )
            for name in _data()["en"]["complaints"]
        ],
    )


def wording_for(text: str) -> Wording:
    """Russian text often has English names in it, and seldom the other way round."""
    words = _WORD.findall(text)
    data = _data()["ru" if 3 * sum(bool(CYRILLIC.match(w)) for w in words) > len(words) else "en"]
    facts = {name: complaint["fact"] for name, complaint in data["complaints"].items()}
    return Wording(data["episodes"]["recurring"], facts, data["procedures"])


def _at(data: Any, path: tuple[str, ...]) -> list[str]:
    for name in path[:-1]:
        data = data[name]
    return list(data.get(path[-1], []))


@cache
def _data() -> dict[str, dict[str, Any]]:
    folder = files("agents.consolidation.derive") / "languages"
    return {
        source.name.removesuffix(".toml"): tomllib.loads(source.read_text("utf-8"))
        for source in sorted(folder.iterdir(), key=lambda source: source.name)
    }
