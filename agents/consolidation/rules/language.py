"""Loads the data in `languages/`. The English files explain their entries."""

import re
import tomllib
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from agents.consolidation.rules.patterns import Patterns, Phrase, Phrases
from agents.consolidation.vocabulary import Topic

_LETTERS = re.compile(r"[^\W\d_]+")
_NAME_WEIGHT = 0.2  # A capitalised word may be a name from any language.


@dataclass(frozen=True)
class Lexicon:
    """words.toml"""

    stemmer: str
    abbreviations: frozenset[str]
    spellings: dict[str, list[str]]
    clitics: dict[str, str]
    endings: list[tuple[re.Pattern[str], str, str]]
    uninflected: frozenset[str]
    irregular: dict[str, str]
    readings: dict[str, frozenset[str]]
    preferred: dict[str, str]
    numbers: dict[str, int]
    synonyms: dict[str, str]
    classes: dict[str, set[str]]  # by a word's form, or by "~" and its dictionary form


@dataclass(frozen=True)
class Rule:
    verdict: str
    reach: str
    patterns: Patterns
    unless: Patterns

    def fits(self, phrase: Phrase) -> bool:
        return self.patterns.occur_in(phrase) and not self.unless.occur_in(phrase)


@dataclass(frozen=True)
class Wording:
    """The ways to give an attribute's value."""

    attribute: str
    read_as: dict[str, Patterns]  # by how the captured words become the value
    fixed: dict[str, Patterns]  # by the value
    unless: Patterns


@dataclass(frozen=True, eq=False)
class Language:
    letters: re.Pattern[str]
    weight: float
    free_word_order: bool
    lexicon: Lexicon
    regexes: dict[str, re.Pattern[str]]
    patterns: dict[str, Patterns]
    flags: dict[str, Patterns]
    sentence_flags: dict[str, Patterns]
    rules: list[Rule]
    wordings: list[Wording]
    labels: dict[str, dict[str, str]]
    topics: dict[Topic, Patterns]
    implied: dict[str, Patterns]
    kinds: dict[str, list[str]]
    rivals: dict[str, list[str]]

    def says(self, name: str, phrase: Phrase) -> bool:
        return self.patterns[name].occur_in(phrase)


@cache
def languages() -> list[Language]:
    folders = sorted(Path(__file__).with_name("languages").iterdir())
    return [_load(folder) for folder in folders if folder.is_dir()]


def language_of(text: str) -> Language:
    words = _LETTERS.findall(text)
    weights = [_NAME_WEIGHT if n and word[0].isupper() else 1 for n, word in enumerate(words)]

    def share(language: Language) -> float:
        own = (w for word, w in zip(words, weights, strict=True) if language.letters.match(word))
        return language.weight * sum(own)

    return max(languages(), key=share)


def _load(folder: Path) -> Language:
    """The files of a folder are one document, whose tables may be spread over them."""
    data: dict[str, Any] = {}
    for file in sorted(folder.glob("*.toml")):
        for name, entry in tomllib.loads(file.read_text("utf-8")).items():
            data[name] = data[name] | entry if name in data else entry

    phrases = Phrases(data["phrases"])

    def compiled(source: str) -> Patterns:
        return Patterns(source, phrases)

    def each(table: dict[str, str]) -> dict[str, Patterns]:
        return {name: compiled(source) for name, source in table.items()}

    def wording(attribute: str, table: dict[str, Any]) -> Wording:
        fixed, unless = each(table.pop("is", {})), compiled(table.pop("unless", ""))
        return Wording(attribute, each(table), fixed, unless)

    def rule(verdict: str, patterns: str, unless: str = "", reach: str = "clause") -> Rule:
        return Rule(verdict, reach, compiled(patterns), compiled(unless))

    regex_flags = re.IGNORECASE | re.MULTILINE | re.VERBOSE
    return Language(
        letters=re.compile(data["letters"], re.IGNORECASE),
        weight=data["weight"],
        free_word_order=data["free_word_order"],
        lexicon=_lexicon(data),
        regexes={name: re.compile(text, regex_flags) for name, text in data["regexes"].items()},
        patterns=each(data["patterns"]),
        flags=each(data["flags"]),
        sentence_flags=each(data["sentence_flags"]),
        rules=[rule(**table) for table in data["rules"]],
        wordings=[wording(name, table) for name, table in data["attributes"].items()],
        labels={name: _heads(groups) for name, groups in data["labels"].items()},
        topics={Topic(name): patterns for name, patterns in each(data["topics"]).items()},
        implied=each(data["implied"]),
        rivals={sort: members.split() for sort, members in data["rivals"].items()},
        kinds={kind: members.split() for kind, members in data["kinds"].items()},
    )


def _lexicon(data: dict[str, Any]) -> Lexicon:
    classes = defaultdict(set)
    for table, mark in [("forms", ""), ("words", "~")]:
        for name, members in data[table].items():
            for member in members.split():
                classes[member].add(name)
                classes[mark + member].add(name)
    numbers = _heads(data["numbers"])
    return Lexicon(
        stemmer=data["stemmer"],
        abbreviations=frozenset(data["abbreviations"].split()),
        spellings={form: words.split() for form, words in data["spellings"].items()},
        clitics=data.get("clitics", {}),
        endings=[(re.compile(form), *rest) for form, *rest in data.get("endings", [])],
        uninflected=frozenset(data.get("uninflected", "").split()),
        irregular=_heads(data.get("irregular", "")),
        readings={name: frozenset(tags.split()) for name, tags in data.get("readings", {}).items()},
        preferred=_heads(data.get("preferred", "")),
        numbers={word: int(number) for word, number in numbers.items()},
        synonyms=_heads(data["synonyms"]),
        classes=dict(classes),
    )


def _heads(groups: str) -> dict[str, str]:
    """Groups are parted by commas. Each word leads to the first of its group."""
    split = (group.split() for group in groups.split(","))
    return {word: group[0] for group in split for word in group[1:]}
