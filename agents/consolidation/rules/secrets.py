"""Recognises passwords, keys, tokens, PINs and card numbers. It errs on the side of finding one."""

import re
import unicodedata

from agents.consolidation.rules.language import languages
from agents.consolidation.rules.sentences import sentences_of

_CREDENTIAL = re.compile(
    r"""
    -----BEGIN[A-Z ]{0,30}PRIVATE\ KEY
    | \b(?:[sprw]k|gh[pousr]|github_pat|glpat|xox[a-z]|hf|npm|pypi|gsk|xai|whsec|shpat)[-_][\w-]{8}
    | \b(?:AKIA|ASIA|AIza|ya29\.|eyJ)[\w-]{12}
    | \b[Bb]earer\ (?=[\w.~+/-]{0,40}\d)[\w.~+/-]{8}
    | ://[^\s:/@]{0,64}:[^\s@/]{1,128}@                   # a password in an address
    | (?<![\d+.])\d{4}(?:[ .-]?\d){9,15}(?!\d)            # a card
    | \b[A-Z]{2}\d\d(?:\ ?[A-Z\d]{4}){3,7}\b              # an IBAN
    | \b\d{3}-\d\d-\d{4}\b                                # a US social security number
    | (?i:(?:secret|token|passw(?:or)?d|pwd|api_?key|_key|_pass)\w{0,20}["']?\ ?=\ ?\S)
    """,
    re.VERBOSE,
)
_LONG_TOKEN = re.compile(r"[A-Za-z\d+_=]{20,}")
_ADDRESS = re.compile(r"https?://[^\s?]*")
# Digits in a row, or letters mixed with digits or signs, as no ordinary word is.
_ODD_WORD = re.compile(r"\d{3}|\d[ -]\d[ -]\d|[^\W\d]\d|\d[^\W\d]{3}|\w[!#$%^*_@]+\w|[a-z][A-Z]")
_INVISIBLE = re.compile("[\u00ad\u200b-\u200f\u2060\ufeff]")
_SHORT_WORDS = 3


def has_secret(text: str) -> bool:
    return bool(among([sentence.text for sentence in sentences_of(text)]))


def spells_one_out(text: str) -> bool:
    """For where a false alarm costs something: a hash or a long number alone is no secret here."""
    texts = (sentence.text for sentence in sentences_of(text))
    return any(_says("names_a_secret", text) and _ODD_WORD.search(text) for text in texts)


def among(sentences: list[str]) -> set[int]:
    """The places of the sentences that hold a secret, or say what the one beside them is."""
    texts = [_INVISIBLE.sub("", unicodedata.normalize("NFKC", text)) for text in sentences]
    found = {place for place, text in enumerate(texts) if _holds_one(text)}
    for place, text in enumerate(texts):
        if not _says("names_a_secret", text):
            continue
        if place + 1 < len(texts) and _may_be_the_value(texts[place + 1], after=text):
            found |= {place, place + 1}
        if place and _says("secret_came_before", text):
            found |= {place - 1, place}
    return found


def _holds_one(text: str) -> bool:
    if _CREDENTIAL.search(text) or _says("gives_a_secret", text):
        return True
    if any(map(_is_random, _LONG_TOKEN.findall(_ADDRESS.sub("", text)))):
        return True
    named = _says("names_a_secret", text) or _says("may_name_a_secret", text)
    return named and bool(_ODD_WORD.search(text))


def _may_be_the_value(text: str, after: str) -> bool:
    if _ODD_WORD.search(text) or _says("secret_follows", text):
        return True
    is_bare = len(text.split()) == 1 or (after.endswith(":") and len(text.split()) <= _SHORT_WORDS)
    return is_bare and not after.endswith("?")


def _is_random(token: str) -> bool:
    """Names in code are long too, but have few digits and few capitals."""
    digits, capitals = sum(map(str.isdigit, token)), sum(map(str.isupper, token))
    is_jumbled = 4 * capitals > len(token) and not token.isupper()
    return is_jumbled or (0 < digits < len(token) and (digits > 1 or capitals > 0))


def _says(name: str, text: str) -> bool:
    return any(language.regexes[name].search(text) for language in languages())
