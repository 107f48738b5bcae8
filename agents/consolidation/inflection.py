"""Russian words as a dictionary has them, so that «в Москве» and «в Москву» are one value."""

from typing import Any

from agents.core.russian import CYRILLIC, readings


def place(words: list[str]) -> str | None:
    """The name in the nominative, if it is capitalised or the dictionary knows it as a place."""
    if not all(word[0].isupper() or _parse(word, "Geox") for word in words):
        return None
    return " ".join(_name_in_nominative(word) for word in words)


def may_be_a_name(word: str) -> bool:
    """«Меня зовут» also means "they are calling me", as in «меня зовут обедать»."""
    return not CYRILLIC.search(word) or bool(_parse(word, "Name", "nomn"))


def occupation(words: list[str]) -> str | None:
    """«старшим инженером» gives «старший инженер». «дома» and «вечером» give nothing."""
    noun = _parse(words[-1], "NOUN", "ablt", "anim", "sing")
    adjectives = [_parse(word, "ADJF", "ablt", "sing") for word in words[:-1]]
    if not (noun and all(adjectives)):
        return None
    return " ".join(_nominative(parse) for parse in [*adjectives, noun])


def _name_in_nominative(word: str) -> str:
    parse = _parse(word, "Geox", "sing") or _parse(word, "Geox") or _parse(word, "ADJF", "sing")
    if parse is None or word.isupper():
        return word
    parts = _nominative(parse).split("-")
    return "-".join(part if part == "на" else part.capitalize() for part in parts)


def _nominative(parse: Any) -> str:
    return str((parse.inflect({"nomn"}) or parse).word)


def _parse(word: str, *tags: str) -> Any:
    return next((parse for parse in readings(word) if set(tags) in parse.tag), None)
