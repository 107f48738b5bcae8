"""Loads the language data in `languages/` and compiles its patterns."""

import re
import tomllib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

_WORD = r"[^\W\d_][\w&'.-]*"


@dataclass(frozen=True)
class Rule:
    key: str
    value_type: str
    pattern: re.Pattern[str]


@dataclass(frozen=True)
class Language:
    clause_break: re.Pattern[str]
    not_asserted: re.Pattern[str]
    sets_a_scene: re.Pattern[str]
    takes_back: re.Pattern[str]
    about_oneself: re.Pattern[str]
    question_tag: re.Pattern[str]
    opener: re.Pattern[str]
    days_ago: dict[str, int]
    rules: list[Rule]


@cache
def languages() -> list[Language]:
    folder = files("agents.consolidation") / "languages"
    sources = sorted(folder.iterdir(), key=lambda source: source.name)
    return [_compile(tomllib.loads(source.read_text("utf-8"))) for source in sources]


def _compile(data: dict[str, Any]) -> Language:
    word = rf"(?!{_any(data['never_values'])}(?: |$)){_WORD}"
    words = rf"{word}(?: {word}){{0,3}}"

    def pattern(text: str, value_type: str) -> re.Pattern[str]:
        value = r"\d{1,3}" if value_type == "age" else words
        text = text.replace("VALUE", f"(?P<value>{value})").replace("WHEN", _any(data["days_ago"]))
        return re.compile(text + data["tail"], re.IGNORECASE)

    return Language(
        clause_break=re.compile(rf"[,;()]| {_any(data['joiners'])} ", re.IGNORECASE),
        not_asserted=_mention(data["not_asserted"]),
        sets_a_scene=_mention(data["sets_a_scene"]),
        takes_back=_mention(data["takes_back"]),
        about_oneself=_mention(data["about_oneself"]),
        question_tag=_mention(data["question_tags"]),
        opener=re.compile(rf"(?:{_any(data['openers'] + data['joiners'])} )*", re.IGNORECASE),
        days_ago=data["days_ago"],
        rules=[
            Rule(rule["key"], rule["value"], pattern(text, rule["value"]))
            for rule in data["rules"]
            for text in rule["patterns"]
        ],
    )


def _mention(words: list[str]) -> re.Pattern[str]:
    return re.compile(rf"\b{_any(words)}\b", re.IGNORECASE)


def _any(words: list[str]) -> str:
    return f"(?:{'|'.join(map(re.escape, words))})"
