"""Finds plain self-descriptions in a person's message. It would rather miss one than invent one."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from agents.consolidation import inflection
from agents.consolidation.language import Language, Rule, languages

_NOT_THEIR_WORDS = re.compile(
    r"```.*?(?:```|\Z)|`[^`\n]*`|^[ \t]*>[^\n]*|\"[^\"\n]*\""
    r"|“[^”“]*”|«[^»«]{40,}»|<(\w+)>[^<]*</\1>",
    re.DOTALL | re.MULTILINE,
)
_SENTENCE = re.compile(r"(?:\b(?:[A-ZА-Я]|St|Mt|Mr|Ms|Dr|г)\.|\.(?=\w)|[^.!?…\n])+[.!?…]*")
_READ_CHARS = 20_000  # A longer message is a pasted document.
_CLAUSE_CHARS = 300
_OLDEST = 120
_CUT = "\ufffc"


@dataclass(frozen=True)
class Finding:
    key: str
    value: str | int
    quote: str  # exactly as it stands in the message
    days_ago: int = 0

    @property
    def statement(self) -> str:
        return self.quote[0].upper() + self.quote[1:]


def self_descriptions(text: str) -> list[Finding]:
    if len(text) > _READ_CHARS:
        return []
    findings: list[Finding] = []
    for language in languages():
        for sentence in _own_sentences(text, language):
            for clause in _stated_clauses(sentence, language):
                findings += filter(None, (_apply(r, clause, language) for r in language.rules))
    return findings


def _own_sentences(text: str, language: Language) -> Iterator[str]:
    for match in _SENTENCE.finditer(_NOT_THEIR_WORDS.sub(_CUT, text)):
        sentence = match[0].strip()
        if not language.not_asserted.search(sentence):
            yield sentence
        elif sentence.endswith(":"):
            return  # "Translate this:" introduces somebody else's text.


def _stated_clauses(sentence: str, language: Language) -> Iterator[str]:
    clauses = language.clause_break.split(sentence)
    if "?" in sentence:
        clauses.pop()
    for clause in clauses:
        clause = clause.strip().rstrip(".!… ")
        if opener := language.opener.match(clause):
            clause = clause[opener.end() :]
        if len(clause) <= _CLAUSE_CHARS and _CUT not in clause:
            yield clause


def _apply(rule: Rule, clause: str, language: Language) -> Finding | None:
    plain = " ".join(clause.replace("’", "'").replace("«", "").replace("»", "").split())
    match = rule.pattern.fullmatch(plain)
    value = match and _value(rule, match["value"].split())
    if not value:
        return None
    days = [language.days_ago[word] for word in plain.lower().split() if word in language.days_ago]
    return Finding(rule.key, value, clause, days[0] if days else 0)


def _value(rule: Rule, words: list[str]) -> str | int | None:
    capitalised = all(word[0].isupper() for word in words)
    match rule.value_type:
        case "age":
            return int(words[0]) if int(words[0]) <= _OLDEST else None
        case "name" if len(words) == 1 and not capitalised:
            return words[0].title()
        case "inflected place":
            return inflection.place(words)
        case "name" | "proper":
            return " ".join(words) if capitalised else None
        case "inflected occupation":
            return inflection.occupation(words)
        case _:
            return " ".join(words)
