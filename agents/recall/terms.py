"""Turns text in any script into the terms that keyword search counts.

A term is stored as a 32-bit hash, so that a subject's whole index can be read and counted at once.
A change to how terms are made needs a migration that calls `indexing.rebuild`.
"""

import re
import struct
import threading
import unicodedata
import zlib
from collections.abc import Iterator
from functools import cache, lru_cache

import Stemmer

from agents.core import russian
from agents.core.text import fold
from agents.recall.language import languages

Word = tuple[int, ...]  # its term and, if that differs, the term of its dictionary form

_WORD_CHARS = 100
# Thai, Lao, Myanmar, Khmer, kana, Han and Hangul: a run of these is often more than one word.
_HAN = "\u3400-\u9fff\U00020000-\U0003134f"
_UNSPACED = f"\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\uac00-\ud7af{_HAN}"
_RUN = re.compile(f"([{_UNSPACED}]+)|[^ {_UNSPACED}]+")
_IDEOGRAPH = re.compile(f"[{_HAN}]")
# An address, a version or a ticket's number is found by its parts, and better as a whole.
_COMPOUND = re.compile(r"(?<!\w)\w++(?:[.@-]\w++)+|(?<!\w)\w(?:\+\+|#)")
_stemming = threading.Lock()  # A stemmer has state.


class _Simplified(dict[int, str]):
    """For `str.translate`: letters lose their accents, a symbol stands alone, the rest is space."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        category = unicodedata.category(character)
        if 0x300 <= code <= 0x36F or 0xFE00 <= code <= 0xFE0F or category == "Cf":
            simple = ""  # stress marks, emoji styles, soft hyphens
        elif category[0] in "LMN":
            base = unicodedata.normalize("NFD", character)[0]
            simple = base if ord(base) < 0x400 else character  # й is not и
        else:
            simple = f" {character} " if category == "So" else " "
        self[code] = simple
        return simple


_SIMPLIFIED = _Simplified()


def words(text: str) -> list[Word]:
    """In the text's order, repeats included, without the commonest words."""
    folded = fold(unicodedata.normalize("NFKC", text))
    common = _common()
    found = [_word(token[:_WORD_CHARS]) for token in _tokens(folded) if token not in common]
    return found + [(_term(whole),) for whole in _COMPOUND.findall(folded)]


def set_of(text: str) -> set[int]:
    return {term for word in words(text) for term in word}


def base_forms(text: str) -> frozenset[int]:
    """One term for each word, which its other forms share."""
    return frozenset(word[-1] for word in words(text))


def packed(text: str) -> bytes:
    """What the index keeps of a text: its terms, as little-endian 32-bit numbers."""
    return b"".join(term.to_bytes(4, "little", signed=True) for w in words(text) for term in w)


def unpacked(stored: bytes) -> set[int]:
    return {term for (term,) in struct.iter_unpack("<i", stored)}


def of_name(name: str) -> int:
    """The term by which a question names a speaker, or 0."""
    found = words(name)
    return found[0][-1] if found else 0


def _tokens(folded: str) -> Iterator[str]:
    for run in _RUN.finditer(folded.translate(_SIMPLIFIED)):
        if (unspaced := run[1]) and len(unspaced) > 1:
            yield from (unspaced[at : at + 2] for at in range(len(unspaced) - 1))
            yield from _IDEOGRAPH.findall(unspaced)
        else:
            yield run[0]


@lru_cache(maxsize=50_000)
def _word(token: str) -> Word:
    if russian.CYRILLIC.search(token):
        language, base = "russian", fold(russian.dictionary_form(token))
    else:
        language, base = "english", _irregular().get(token, token)
    with _stemming:
        stems = _stemmer(language).stemWords([token, base])
    return tuple(map(_term, dict.fromkeys(stems)))


def _term(stem: str) -> int:
    unsigned = zlib.crc32(stem.encode(errors="surrogatepass"))
    return unsigned - (unsigned >> 31 << 32)


@cache
def _stemmer(language: str) -> Stemmer.Stemmer:
    return Stemmer.Stemmer(language, 0)


@cache
def _common() -> frozenset[str]:
    return frozenset(word for language in languages() for word in language.common.split())


@cache
def _irregular() -> dict[str, str]:
    groups = (group.split() for language in languages() for group in language.irregular.split(","))
    return {form: group[0] for group in groups for form in group[1:]}
