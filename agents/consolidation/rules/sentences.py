"""Finds the sentences of a message, apart from the blocks that are not the person's own words."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from agents.consolidation.findings import Skip
from agents.consolidation.rules.language import languages
from agents.consolidation.rules.words import CUT
from agents.consolidation.vocabulary import Skipped
from agents.contexts import fence

_OUR_WORDS = [fence.NOTHING_RELEVANT, *(each.heading for each in fence.FENCES)]
_RECALLED = re.compile(
    r"<([\w-]{0,20}(?:memor(?:y|ies)|recall|user[_-](?:profile|context|info|facts))[\w-]{0,20})"
    r"(?: [^<>]{0,200})?>.*?(?:</\1>|\Z)"
    r"|\[(memor(?:y|ies))\].*?(?:\[/\2\]|\n\n|\Z)"
    rf"|(?:Today is [\d-]{{10}}\. )?(?:{'|'.join(map(re.escape, _OUR_WORDS))})"
    r"(?: Each line in the tags[^\n]*)?",
    re.DOTALL | re.IGNORECASE,
)
_PASTED = re.compile(
    r"(```|~~~|\"\"\").*?(?:\1|\Z)|/\*.*?(?:\*/|\Z)|<!--.*?(?:-->|\Z)"
    r"|<([a-z][\w-]{0,30})(?: [^<>]{0,200})?>.*?(?:</\2>|\Z)"
    r"|^[ \t]{0,20}(?:>|//|#!|#include|\$ |\||\{|\[[\d{\"])[^\n]*"
    r"|^[^\n]*(?:[{}]|\);)[ \t]{0,20}$",
    re.DOTALL | re.MULTILINE | re.IGNORECASE,
)
_QUOTATION = re.compile(
    r"`[^`\n]*`|(?<!\d)\"[^\"]*\"|“[^”“]*”|«[^»«]*»|„[^„“”]*[“”]"
    r"|(?<!\w)['‘](?:[^'‘’\n]|(?<=\w)['’](?=\w))+['’](?!\w)"
)
_NAME_WORDS = 5
_END = re.compile(r"\n|(?<![.!?…])[.!?…]++(?:(?!\w)\)*|(?<=[^\W\d_]{2}.)(?=[A-ZА-Я][a-zа-я ]))")
_LAST_WORD = re.compile(r"(?:\b(\w)\w*\.? )?\b(\w+(?:\.\w)*)$")
_LOOK_BACK = 24


@dataclass(frozen=True)
class Sentence:
    start: int
    text: str  # with CUT in place of each character of a quotation

    @property
    def stop(self) -> int:
        return self.start + len(self.text)


def split(text: str) -> tuple[list[Sentence], list[Skip]]:
    blocks: list[Skip] = []
    kinds = [(_RECALLED, Skipped.RECALLED)]
    kinds += [(language.regexes["recalled"], Skipped.RECALLED) for language in languages()]
    for pattern, reason in [*kinds, (_PASTED, Skipped.QUOTED)]:
        blocks += [Skip(*block.span(), reason) for block in pattern.finditer(text)]
        text = pattern.sub(lambda block: "\n" * len(block[0]), text)
    return list(sentences_of(_QUOTATION.sub(_cut_out, text))), blocks


def sentences_of(text: str) -> Iterator[Sentence]:
    start = 0
    stops = (end.end() for end in _END.finditer(text) if not _is_abbreviation(text, end))
    for stop in [*stops, len(text)]:
        piece = text[start:stop]
        if piece.strip():
            yield Sentence(stop - len(piece.lstrip()), piece.strip())
        start = stop


def _cut_out(quotation: re.Match[str]) -> str:
    """A few words in quotes are a name or a title, and stay."""
    said = quotation[0]
    is_name = said[0] in '«“"' and len(said.split()) <= _NAME_WORDS and not _END.search(said)
    return said if is_name and len(said) < 60 else CUT * len(said)


def _is_abbreviation(text: str, end: re.Match[str]) -> bool:
    before = end[0] == "." and _LAST_WORD.search(
        text[max(end.start() - _LOOK_BACK, 0) : end.start()]
    )
    if not before:
        return False
    previous, word = before.groups("")
    if len(word) == 1 and word.isupper():  # "John F. Kennedy" goes on, and "vitamin D." does not.
        return previous.isupper() or text[end.end() + 2 : end.end() + 3] == "."
    return any(word.lower() in language.lexicon.abbreviations for language in languages())
