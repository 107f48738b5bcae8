"""Whether a sentence bears a statement out, judged by their words alone."""

import re
import tomllib
from functools import cache
from pathlib import Path

from agents.core import russian
from agents.core.text import fold
from agents.recall import terms

_WORD = re.compile(r"\w+")
# A number, or a capitalised word that does not begin a sentence.
_NAME_OR_NUMBER = re.compile(r"\d+|(?<=[^.!?…\s]\s)[«\"“(]?[A-ZА-ЯЁ]\w+")


def covers(source: str, statement: str) -> bool:
    """Whether each word of the statement that means anything is in the source, in some form."""
    known = terms.set_of(source)
    return all(known.intersection(word) for word in _content(statement))


def shares_words(source: str, statement: str) -> bool:
    known = terms.set_of(source)
    return any(known.intersection(word) for word in _content(statement))


def names_and_numbers(statement: str) -> str:
    return " ".join(_NAME_OR_NUMBER.findall(statement))


def contradicts(sentence: str, statement: str) -> bool:
    """It is made of the sentence's words, but for a negation."""
    said = _clauses_behind(sentence, statement)
    return covers(sentence, statement) and _has("negation", said) != _has("negation", statement)


def says_the_same(said: str, statement: str) -> bool:
    """Words must agree both ways, since "I smoke" is wholly within "I tried to smoke"."""
    return (
        bool(_content(statement))
        and covers(statement, said)
        and _follows(said, statement)
        and _grammar(said) == _grammar(statement)
    )


def bears_out(sentence: str, statement: str) -> bool:
    """Whether the person says just this, of themselves, and nothing near it makes it less so."""
    said = _clauses_behind(sentence, statement)
    return (
        says_the_same(said, statement)
        and _is_about_oneself(said)
        and not _has("others", said)
        and not _has("doubt", f"{sentence} {statement}")
    )


def _clauses_behind(sentence: str, statement: str) -> str:
    """The clauses that the statement draws on. «Брат говорит, что я…» is one clause."""
    breaks = rf"[;:()]|,(?! (?:что|будто|чтобы|как|that)\b)|\b(?:{_words('joiner')})\b"
    clauses = re.split(breaks, _plain(sentence))
    return ", ".join(clause for clause in clauses if shares_words(clause, statement))


def _follows(said: str, statement: str) -> bool:
    """Each word was said, and in this order: "tea to coffee" is not "coffee to tea"."""
    ahead = iter(_content(said))
    return all(any(set(word) & set(other) for other in ahead) for word in _content(statement))


def _grammar(text: str) -> tuple[bool, bool, set[str]]:
    """What stems leave out: whether it is denied, whether it is past, and how its parts relate."""
    is_past = _has("past", text) or _has_form("past", text)
    return _has("negation", text), is_past, set(_pattern("relation").findall(_plain(text)))


def _is_about_oneself(sentence: str) -> bool:
    """Russian often leaves «я» to the verb's ending."""
    return _has("oneself", sentence) or _has_form("1per", sentence)


def _has_form(grammeme: str, text: str) -> bool:
    likeliest = (parse for word in _WORD.findall(text) for parse in russian.readings(word)[:1])
    return any(grammeme in parse.tag for parse in likeliest)


def _content(text: str) -> list[terms.Word]:
    return terms.words(_pattern("filler", "negation").sub(" ", _plain(text)))


def _has(mark: str, text: str) -> bool:
    return bool(_pattern(mark).search(_plain(text)))


def _plain(text: str) -> str:
    return fold(text).replace("’", "'")


@cache
def _pattern(*marks: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(map(_words, marks))})\b")


@cache
def _words(mark: str) -> str:
    languages = tomllib.loads(Path(__file__).with_name("words.toml").read_text(encoding="utf-8"))
    return "|".join(language[mark] for language in languages.values())
