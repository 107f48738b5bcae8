"""Finds plain self-descriptions in a person's message. It would rather miss one than invent one."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from agents.consolidation import inflection
from agents.consolidation.language import Language, Rule, languages

_NOT_THEIR_WORDS = re.compile(
    r"```.*?(?:```|\Z)|`[^`\n]*`|^[ \t]*>[^\n]*|\"[^\"\n]*\""
    r"|“[^”“]*”|«[^»«]{40,}»|<(\w+)>[^<]*</\1>"
    r"|(?<!\w)['‘](?:[^'‘’\n]|(?<=\w)['’](?=\w))+['’](?!\w)",
    re.DOTALL | re.MULTILINE,
)
_SENTENCE = re.compile(r"(?:\b(?:[A-ZА-Я]|St|Mt|Mr|Ms|Dr|г)\.|\.(?=\w)|[^.!?…\n])+[.!?…]*")
_UP_TO_LAST_WORD = re.compile(r".*[\w»]", re.DOTALL)
_DASH = re.compile(" [—–-] ")
_PARTICLES = {"de", "da", "do", "del", "di", "la", "le", "van", "von", "der", "am", "upon", "of"}
READ_CHARS = 20_000  # A longer message is a pasted document.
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
    if len(text) > READ_CHARS:
        return []
    findings: list[Finding] = []
    for language in languages():
        for sentence in _own_sentences(text, language):
            for clause in _stated_clauses(sentence, language):
                findings += filter(None, (_apply(r, clause, language) for r in language.rules))
    # Several values for one key are a list, a dialogue or a slip. Which one holds is not plain.
    distinct = {(finding.key, finding.value): finding for finding in findings}.values()
    values_of = Counter(finding.key for finding in distinct)
    return [finding for finding in distinct if values_of[finding.key] == 1]


def _own_sentences(text: str, language: Language) -> Iterator[str]:
    if language.takes_back.search(text):
        return
    for match in _SENTENCE.finditer(_NOT_THEIR_WORDS.sub(_CUT, text)):
        sentence = match[0].strip()
        if language.sets_a_scene.search(sentence):
            return
        if not language.not_asserted.search(sentence):
            yield sentence
        if sentence.endswith(":") and not language.about_oneself.search(sentence):
            return  # "Here is the letter:" introduces somebody else's text.


def _stated_clauses(sentence: str, language: Language) -> Iterator[str]:
    clauses = language.clause_break.split(sentence)
    if "?" in sentence and language.question_tag.fullmatch(clauses.pop().strip(" ?!")):
        return
    for clause in clauses:
        if len(clause) > _CLAUSE_CHARS or _CUT in clause:
            continue
        # A dash may end the statement, or stand in it, as in «Моё имя — Анна».
        for part in dict.fromkeys([clause, _DASH.split(clause)[0]]):
            if words := _UP_TO_LAST_WORD.match(part.strip()):
                opener = language.opener.match(words[0])
                yield words[0][opener.end() if opener else 0 :]


def _apply(rule: Rule, clause: str, language: Language) -> Finding | None:
    plain = " ".join(clause.replace("’", "'").replace("«", "").replace("»", "").split())
    match = rule.pattern.fullmatch(plain)
    value = match and _value(rule, match["value"].split())
    if not value:
        return None
    days = [language.days_ago[word] for word in plain.lower().split() if word in language.days_ago]
    return Finding(rule.key, value, clause, days[0] if days else 0)


def _value(rule: Rule, words: list[str]) -> str | int | None:
    named = [words[0], *(word for word in words[1:-1] if word not in _PARTICLES), words[-1]]
    capitalised = all(word[0].isupper() for word in named)
    match rule.value_type:
        case "age":
            return int(words[0]) if int(words[0]) <= _OLDEST else None
        case "name" if len(words) == 1 and not capitalised:
            return words[0].title() if inflection.may_be_a_name(words[0]) else None
        case "inflected place":
            return inflection.place(words)
        case "name" | "proper":
            return " ".join(words) if capitalised else None
        case "inflected occupation":
            return inflection.occupation(words)
        case _:
            return " ".join(words)
