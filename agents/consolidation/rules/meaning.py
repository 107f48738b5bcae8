"""Reduces a clause to what it claims: about whom, of what, and whether that holds or has ended."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise

from agents.consolidation.rules.clauses import Clause
from agents.consolidation.rules.language import Language
from agents.consolidation.rules.patterns import Phrase, Word
from agents.consolidation.rules.profile import Value, values_in
from agents.consolidation.rules.words import term_of

Terms = frozenset[str]

_EMPTY = frozenset(["FUNCTION", "MARK", "LIGHT", "FEELING", "DISLIKE", "ENDING", "SWITCHING"])
_AMOUNTS = ("NUM", "ORDINAL", "WEEKDAY", "MONTH")


@dataclass(frozen=True)
class Meaning:
    language: Language
    who: Terms  # empty for the person whose memory it is
    verbs: Terms
    things: Terms
    matters: Terms  # the verbs and things that are more than its setting
    names: Terms  # those of the things that are capitalised
    qualified: frozenset[tuple[str, str]]  # things that stand side by side, as "green tea"
    frames: frozenset[tuple[str, str]]  # each verb with its preposition, as "work at"
    kinds: Terms  # what the things are examples of: "pet" for a dog
    rivals: dict[str, Terms]  # the things of which people mostly have one, by their sort
    amounts: dict[str, Terms]  # numbers, weekdays and months
    values: list[Value]
    ended: Terms | None  # what it says has stopped, or is gone
    ranking: tuple[Terms, Terms] | None  # the first is preferred to the second
    wording: tuple[str, ...]  # all that a repeat must also have
    marks: frozenset[str]  # which of the cues below it has

    def __contains__(self, mark: str) -> bool:
        return mark in self.marks

    @property
    def terms(self) -> Terms:
        return self.verbs | self.things

    @property
    def holds(self) -> bool:
        return "negated" not in self and self.ended is None


# Each is a list of patterns in compare.toml, where it is explained.
_CUES = (
    "feeling",
    "owning",
    "past",
    "lapsed",
    "adds",
    "changed",
    "announced",
    "listing",
    "limited",
    "measured",
    "unreal",
    "gone",
    "another",
    "exclusive",
    "begun",
    "parted",
    "choosing",
    "following",
    "lacking",
)
_OPENING_CUES = ("adds", "changed", "announced")  # These may be among the words trimmed off.


def meaning_of(clause: Clause, before: Meaning | None = None, planned: bool = False) -> Meaning:
    """`before` is the previous clause of the statement, to which "it" and "she" point.

    Only a clause that is known to be `planned` gives the values that are yet to hold.
    """
    language, whole = clause.language, clause.phrase
    marks = {cue for cue in _CUES if language.says(cue, whole)}
    marks |= {cue for cue in _OPENING_CUES if language.says(cue, clause.untrimmed)}
    subject = next(language.patterns["somebody_else"].captures(whole), {}).get("who", range(0))
    if "gone" in marks and not language.says("not_theirs", whole):  # It is news of their own.
        subject = range(0)
    said = whole.without([subject, *language.patterns["fillers"].spans(whole)])
    core = said.without(language.patterns["asides"].spans(said))
    if "DISLIKE" in core.features:
        marks.add("dislike")
    if language.says("negation", core) != ("DISLIKE" in core.features):
        marks.add("negated")
    ending = next(language.patterns["endings"].captures(said), None)
    holds = "past" not in marks and (planned or "unreal" not in marks)
    values = values_in(core, clause.untrimmed, language) if holds else []
    content = [word for word in core.words if _is_content(word)]
    verbs = {word for span in language.patterns["verbs"].spans(whole) for word in whole[span]}
    setting = {word for span in language.patterns["background"].spans(core) for word in core[span]}
    implied = {term_of(t, language) for t, cue in language.implied.items() if cue.occur_in(core)}
    things = _terms(word for word in content if word not in verbs) | implied
    meaning = Meaning(
        language=language,
        who=_terms(word for word in whole[subject] if not word.features & {"FUNCTION", "MARK"}),
        rivals={
            name: _terms(word for word in content if word.term in members)
            for name, members in _rivals(language).items()
            if members & things
        },
        verbs=_terms(word for word in content if word in verbs),
        things=things,
        matters=_terms(word for word in content if word not in setting) | implied,
        names=_terms(word for word in content if "PROPER" in word.features),
        qualified=frozenset(
            (first.term, second.term)
            for first, second in pairwise(core.words)
            if {first.term, second.term} <= things
        ),
        frames=frozenset(
            (verb.term, word.term)
            for verb, word in pairwise(core.words)
            if verb in verbs and "PREP" in word.features
        ),
        kinds=frozenset(kind for word in content for kind in _kinds(language).get(word.term, ())),
        amounts={
            kind: _terms(word for word in said.words if kind in word.features)
            for kind in _AMOUNTS
            if kind in said.features
        },
        values=values,
        ended=None if ending is None else _ended(said, ending.get("old"), content) | implied,
        ranking=_ranking(core, language),
        wording=_wording(said.words, values, language),
        marks=frozenset(marks),
    )
    return _completed(meaning, before) if before and clause.says("leans") else meaning


def _is_content(word: Word) -> bool:
    return not (word.features & _EMPTY or word.features.intersection(_AMOUNTS))


def _terms(words: Iterable[Word]) -> Terms:
    return frozenset(word.term for word in words)


def _ended(said: Phrase, old: range | None, content: list[Word]) -> Terms:
    return _terms(content if old is None else filter(_is_content, said[old]))


def _ranking(core: Phrase, language: Language) -> tuple[Terms, Terms] | None:
    found = next(language.patterns["rankings"].captures(core), None)
    if found is None:
        return None
    first, second = (_terms(filter(_is_content, core[found[name]])) for name in ("first", "second"))
    return first, second


def _wording(words: Sequence[Word], values: list[Value], language: Language) -> tuple[str, ...]:
    """A number or a word such as "from" is tied to the next, so that no order can hide a swap."""
    framed = any(value.words for value in values)
    terms, tie = [], ""
    for word in words:
        if word.features & {"BINDING", "NUM"}:
            tie += f"{word.term} "
        elif not (word.features & {"SILENT", "MARK"} or (framed and "FRAME" in word.features)):
            terms.append(tie + word.term + " (past)" * ("PAST" in word.features))
            tie = ""
    terms += tie.split()
    return tuple(sorted(terms) if language.free_word_order else terms)


def _completed(meaning: Meaning, before: Meaning) -> Meaning:
    """The clause with the things that it leaves unsaid. What it says of them is no attribute."""
    if meaning.things:
        return replace(meaning, who=meaning.who or before.who | before.things, values=[])
    ended = None if meaning.ended is None else meaning.ended | before.things
    return replace(meaning, things=before.things, ended=ended, who=before.who)


@cache
def _rivals(language: Language) -> dict[str, Terms]:
    sorts = language.rivals.items()
    return {sort: frozenset(term_of(each, language) for each in members) for sort, members in sorts}


@cache
def _kinds(language: Language) -> dict[str, list[str]]:
    kinds: dict[str, list[str]] = {}
    for kind, members in language.kinds.items():
        for member in members:
            kinds.setdefault(term_of(member, language), []).append(term_of(kind, language))
    return kinds
