"""What search knows of each language. `languages/en.toml` explains the entries."""

import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path


@dataclass(frozen=True, eq=False)
class Language:
    common: str
    irregular: str
    oneself: str
    assistant: str
    either: str
    past: str
    months: list[str]
    seasons: list[str]
    weekdays: list[str]
    numbers: list[str]
    days_back: list[str]
    last: str
    this: str
    ago: str
    within: str
    keys: dict[str, str]
    units: dict[str, str]


@cache
def languages() -> list[Language]:
    files = sorted(Path(__file__).with_name("languages").glob("*.toml"))
    return [Language(**tomllib.loads(file.read_text(encoding="utf-8"))) for file in files]
