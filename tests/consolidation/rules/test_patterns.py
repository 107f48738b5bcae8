"""The pattern syntax, and the language data that is written in it."""

import re
import tomllib
from pathlib import Path

import pytest
from pymorphy3.tagset import OpencorporaTag

from agents.consolidation import rules
from agents.consolidation.rules.language import language_of, languages
from agents.consolidation.rules.patterns import Patterns, Phrase, Phrases
from agents.consolidation.rules.selecting import Sort
from agents.consolidation.rules.words import words_of
from agents.consolidation.vocabulary import Skipped
from agents.core import russian

FOLDERS = sorted(Path(rules.__file__).with_name("languages").iterdir())
# The classes that the engine gives by itself.
BUILT_IN = """
CAP PROPER UPPER QUOTED FOREIGN UNKNOWN IDENTIFIER EMAIL NUM WHOLE DIGITS YEAR MARK COMMA COLON DASH
CUT HUNDREDS PAST ASKED INTRODUCES FIRST LAST HEADING
"""


def phrase(text):
    return Phrase(words_of(text, language_of(text)))


@pytest.mark.parametrize(
    ("pattern", "fitting", "other"),
    [
        ("^ i like|love _ $", "I love fish", "I love raw fish"),
        ("~live in", "She lives in Omsk", "She lives near Omsk"),
        ("my KIN&!wife", "my son", "my wife"),
        ("^ i (do not | never)? eat", "I don't eat", "I do eat"),
        ("^ i ADV* run", "I really often run", "I hate to run"),
        ("quit ... smoking", "I quit all smoking", "Smoking, I quit"),
        ("work !(out)", "I work", "I work out"),
        ("^ {pet}+ $", "cat guinea pig", "cat pig"),
        ("VERB&1PER ACCS", "вяжу шапку", "вяжет шапку"),
    ],
)
def test_a_pattern_fits_what_its_syntax_says(pattern, fitting, other):
    compiled = Patterns(pattern, Phrases({"pet": "cat\nguinea pig"}))

    assert (compiled.occur_in(phrase(fitting)), compiled.occur_in(phrase(other))) == (True, False)


def test_a_capture_is_the_earliest_and_longest():
    (found,) = Patterns("in [place: CAP+] _", Phrases({})).captures(
        phrase("in New York in May too")
    )

    assert found == {"place": range(1, 3)}


def test_unmatched_brackets_are_named():
    with pytest.raises(ValueError, match=r"brackets .* i \(like"):
        Patterns("i (like", Phrases({}))


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_every_class_that_a_pattern_names_exists(folder):
    """A misspelt class would silently match nothing."""
    russian.readings("слово")  # The dictionary fills in the grammemes.
    known = {*BUILT_IN.split(), *(grammeme.upper() for grammeme in OpencorporaTag.KNOWN_GRAMMEMES)}
    named = set()
    for file in folder.glob("*.toml"):
        data = tomllib.loads(file.read_text("utf-8"))
        for table in ("forms", "words", "readings", "flags", "sentence_flags", "regexes"):
            known |= set(data.get(table, ()))
        known |= {tag for *_, tag in data.get("endings", ())}
        for table in ("phrases", "patterns", "rules", "attributes", "topics", "flags", "implied"):
            lines = re.sub(r"\\n#.*?(?=\\n)", "", str(data.get(table))).replace("\\n", " ")
            named |= set(re.findall(r"\b\d?[A-Z][A-Z_]+\b", lines))

    assert named - known == set()


def test_every_language_has_the_same_entries_and_only_known_verdicts():
    first, *others = languages()

    assert all(other.patterns.keys() == first.patterns.keys() for other in others)
    assert all(other.regexes.keys() == first.regexes.keys() for other in others)
    assert {rule.verdict for each in languages() for rule in each.rules} <= {*Sort, *Skipped}
