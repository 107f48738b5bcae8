"""Russian words as a dictionary has them, so that «в Москве» and «в Москву» are one value."""

from typing import Any

from agents.core.russian import readings


def place(words: list[str]) -> str:
    return " ".join(_name(word, ["Geox", "sing"], ["Geox"], ["ADJF", "sing"]) for word in words)


def person(words: list[str]) -> str:
    """«Александром» gives «Александр», and «Александра» stays as she is."""
    kinds = [[kind, case, "sing"] for case in ("nomn", "ablt") for kind in ("Name", "Patr", "Surn")]
    return " ".join(_name(word, *kinds) for word in words)


def organisation(words: list[str]) -> str:
    """After «в», as in «в Яндексе»."""
    kinds = [["NOUN", "loct", "masc"], ["NOUN", "loct", "femn"], ["ADJF", "loct", "sing"]]
    return " ".join(_name(word, *kinds) if word.istitle() else word for word in words)


def occupation(words: list[str]) -> str:
    """«старшим инженером» gives «старший инженер». What follows the noun keeps its case."""
    named = []
    for count, word in enumerate(words, 1):
        noun = _parse(word, "NOUN", "ablt", "sing")
        adjective = _parse(word, "ADJF", "ablt", "sing") if count < len(words) else None
        parse = adjective or noun or _parse(word, "ablt", "sing")
        named.append(_nominative(parse) if parse else word)
        if noun and not adjective:
            break
    return " ".join([*named, *words[len(named) :]])


def _name(word: str, *kinds: list[str]) -> str:
    parse = next(filter(None, (_parse(word, *tags) for tags in kinds)), None)
    if word.isupper() or parse is None:
        return word
    parts = _nominative(parse).split("-")
    return "-".join(part if part == "на" else part.capitalize() for part in parts)


def _nominative(parse: Any) -> str:
    return str(parse.word if "nomn" in parse.tag else (parse.inflect({"nomn"}) or parse).word)


def _parse(word: str, *tags: str) -> Any:
    return next((parse for parse in readings(word) if set(tags) in parse.tag), None)
