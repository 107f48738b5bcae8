"""Splits text into words, and says what the language's data knows about each."""

import re
from collections.abc import Iterator
from functools import lru_cache

import Stemmer

from agents.consolidation.rules.language import Language, Lexicon
from agents.consolidation.rules.patterns import Word
from agents.core import russian
from agents.core.text import fold

CUT = "\ufffc"  # stands for each character of a quotation
NAME_IN_QUOTES = re.compile(r"«[^«»\n]{1,60}»|“[^“”\n]{1,60}”|\"[^\"\n]{1,60}\"")
_TOKEN = re.compile(
    r"\w+(?:(?:['’./@&+_]|-(?!\d)|(?<=[\da-z])-|(?<=\d)[:,](?=\d))\w+)*[+#]{0,2}"
    rf"|[,;(—–]|:(?![-)(D])|(?<!\w)-+|-(?=\d)|(?<=\w)\)(?= \w)|[$€£₽%&]|{CUT}+"
)
_MARKS = {",": "COMMA", ";": "COMMA", "(": "COMMA", ")": "COMMA", ":": "COLON", CUT: "CUT"}
_MARKS |= dict.fromkeys("—–-", "DASH")
_NUMBER = re.compile(r"(\d[\d.,:/-]*)([^\W\d]{0,4})")
_NUMBERS = {
    "YEAR": re.compile(r"(?:19|20)\d\d"),
    "WHOLE": re.compile(r"(?!(?:19|20)\d\d$)\d+"),
    "HUNDREDS": re.compile(r"1[2-9]\d|[2-9]\d\d|\d{4,}"),  # more than anybody's age
}
_LONGEST_WORD = 40
_LIKELY = 0.1  # A reading that is rarer than this share of the first lends the word no class.


def words_of(text: str, language: Language, offset: int = 0) -> list[Word]:
    """A contraction gives several words in one place. Words in quotes are just a name."""
    quoted = {place for name in NAME_IN_QUOTES.finditer(text) for place in range(*name.span())}
    words: list[Word] = []
    for token in _TOKEN.finditer(text):
        written, start, stop = token[0], offset + token.start(), offset + token.end()
        if mark := _MARKS.get(written[0]):
            words.append(Word(written, start, stop, frozenset([mark, "MARK"]), ""))
            continue
        shape = set(_shape(written, is_first=not words))
        forms = _spelled_out(fold(written).replace("’", "'"), language.lexicon)
        for place, form in enumerate(forms):
            features, term = _looked_up(form[:_LONGEST_WORD], language)
            term += form[_LONGEST_WORD:]
            if token.start() in quoted:
                features = frozenset(["QUOTED", "PROPER", "CAP"])
            elif not place and (len(form) > 1 or "FUNCTION" not in features):
                features |= shape
            words.append(Word(written, start, stop, features, term))
    return words


def term_of(word: str, language: Language) -> str:
    return _looked_up(word, language)[1]


def _shape(written: str, is_first: bool) -> Iterator[str]:
    if not written.islower() and written.lower() != written:
        yield "CAP"
        if not is_first:
            yield "PROPER"
        if len(written) > 1 and written.isupper():
            yield "UPPER"
    if "@" in written:
        yield "EMAIL"
    elif "_" in written or (written[-1].isalpha() and "." in written[2:]):
        yield "IDENTIFIER"


def _spelled_out(form: str, lexicon: Lexicon) -> list[str]:
    if form in lexicon.spellings:
        return lexicon.spellings[form]
    for clitic, word in lexicon.clitics.items():
        if form.endswith(clitic) and form != clitic:
            return [form.removesuffix(clitic), word]
    return [form]


@lru_cache(maxsize=50_000)
def _looked_up(form: str, language: Language) -> tuple[frozenset[str], str]:
    lexicon = language.lexicon
    if number := _NUMBER.fullmatch(form):
        kinds = [kind for kind, shape in _NUMBERS.items() if shape.fullmatch(form)]
        return frozenset([form, "NUM", "DIGITS", *kinds]), number[1].replace(",", "") + number[2]
    analyse = _by_dictionary if lexicon.readings else _by_endings
    lemmas, tags, root = analyse(form, lexicon)
    features = {form, *tags, *(f"~{lemma}" for lemma in [form, *lemmas])}
    features.update(*[lexicon.classes.get(feature, ()) for feature in features])
    if not language.letters.match(form):
        features.add("FOREIGN")
    if any(char.isdigit() for char in form):
        features.add("CODE")
    parts = [lexicon.numbers.get(part) for part in form.split("-")]
    if all(parts) or (root in lexicon.numbers and (parts := [lexicon.numbers[root]])):
        return frozenset([*features, "NUM", "WHOLE"]), str(sum(filter(None, parts)))
    root = next((lexicon.synonyms[w] for w in [form, *lemmas] if w in lexicon.synonyms), root)
    return frozenset(features), Stemmer.Stemmer(lexicon.stemmer, 0).stemWord(root)


def _by_endings(form: str, lexicon: Lexicon) -> tuple[list[str], set[str], str]:
    """Every dictionary form that the word could have. The wrong ones are in no list."""
    if form in lexicon.irregular:
        return [lexicon.irregular[form]], {"PAST"}, lexicon.irregular[form]
    lemmas, tags = [], set()
    for ending, lemma, tag in [] if form in lexicon.uninflected else lexicon.endings:
        if found := ending.fullmatch(form):
            lemmas.append(found.expand(lemma))
            tags.add(tag)
    return lemmas, tags, form


def _by_dictionary(form: str, lexicon: Lexicon) -> tuple[list[str], set[str], str]:
    """The grammemes are those of the likeliest word, in every case that its form could be."""
    readings = russian.readings(form)
    if wanted := lexicon.preferred.get(form):
        readings = [reading for reading in readings if wanted in reading.tag.grammemes]
    if not readings:
        return [], set(), form
    first = readings[0]
    likely = [reading for reading in readings if reading.score >= first.score * _LIKELY]
    alike = (
        r for r in readings if (r.normal_form, r.tag.POS) == (first.normal_form, first.tag.POS)
    )
    tags = {str(grammeme).upper() for reading in alike for grammeme in reading.tag.grammemes}
    for name, grammemes in lexicon.readings.items():
        if any(grammemes <= r.tag.grammemes for r in readings if r.is_known or r is first):
            tags.add(name)
    lemmas = [fold(reading.normal_form) for reading in likely]
    if not first.is_known:  # The dictionary guesses that many new words are names.
        # Stemming twice brings «Логан» and «Логане» to one term, which once does not.
        root = Stemmer.Stemmer(lexicon.stemmer, 0).stemWord(form)
        return lemmas, (tags - {"NAME", "MAY_NAME"}) | {"UNKNOWN"}, root
    return lemmas, tags, lemmas[0]
