"""Says what a text is about."""

from agents.consolidation.rules.language import Language, language_of
from agents.consolidation.rules.patterns import Phrase
from agents.consolidation.rules.sentences import sentences_of
from agents.consolidation.rules.words import words_of
from agents.consolidation.vocabulary import Topic
from agents.core import limits


def topics_of(text: str) -> list[Topic]:
    """Every topic touched, the main one first. People exclude topics, so it errs towards more."""
    found: list[Topic] = []
    for sentence in sentences_of(text):
        language = language_of(sentence.text)
        words = words_of(sentence.text, language)
        for start in range(0, len(words), limits.EXTRACTION_SENTENCE_WORDS):
            found += _in(Phrase(words[start : start + limits.EXTRACTION_SENTENCE_WORDS]), language)
    return list(dict.fromkeys(found))


def _in(phrase: Phrase, language: Language) -> list[Topic]:
    return [topic for topic, patterns in language.topics.items() if patterns.occur_in(phrase)]
