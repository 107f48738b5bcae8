"""What a subject allows to be remembered."""

import re
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from uuid import UUID

from agents.consolidation.models.privacy import Privacy
from agents.consolidation.rules.topics import topics_of
from agents.consolidation.vocabulary import Topic
from agents.recall import terms

_JOINERS = re.compile(r"[.@-]")
# What tells "allergy" from "allergic", after a root that is long enough to mean one thing.
_SUFFIX = re.compile(
    r"(?<=[^\W\d]{5})"
    r"(?:y|ies|ics?|es|ed|ions?|ant|anc(?:y|ies)|и[яиюей]й?|ическ\w+|ик\w{0,3}|ност\w+|н[аы]\w?)\b",
    re.IGNORECASE,
)


@dataclass(frozen=True, kw_only=True)
class Choices:
    version: int = 1
    paused_at: datetime | None = None
    topics: tuple[Topic, ...] = ()
    words: tuple[str, ...] = ()  # each a word or a phrase, as the person wrote it

    @property
    def paused(self) -> bool:
        return self.paused_at is not None

    @property
    def has_exclusions(self) -> bool:
        return bool(self.topics or self.words)

    def excludes(self, text: str) -> bool:
        """Whether it touches an excluded topic, or has all the words of a phrase in any form."""
        return self._has_phrase(text) or self._has_topic(text)

    def _has_topic(self, text: str) -> bool:
        in_words = text.replace("_", " ")  # as in the key `blood_type`
        return bool(self.topics) and any(topic in self.topics for topic in topics_of(in_words))

    def _has_phrase(self, text: str) -> bool:
        present = terms.set_of(f"{text}\n{_SUFFIX.sub('', text)}") if self.words else set()
        return any(all(present.intersection(word) for word in phrase) for phrase in self._phrases)

    @cached_property
    def _phrases(self) -> list[list[terms.Word]]:
        roots = (_SUFFIX.sub("", phrase) for phrase in self.words)
        return [phrase for phrase in map(words_of, {*self.words, *roots}) if phrase]


def words_of(phrase: str) -> list[terms.Word]:
    """A compound counts by its parts, so that "ex-wife" also covers "ex wife"."""
    return terms.words(_JOINERS.sub(" ", phrase))


def choices_of(subject_id: UUID | None) -> Choices:
    """They change only under the subject's `locks.lock_memory`."""
    if subject_id and (row := Privacy.objects.filter(subject_id=subject_id).first()):
        return Choices(
            version=row.version,
            paused_at=row.paused_at,
            topics=tuple(map(Topic, row.topics)),
            words=tuple(row.words),
        )
    return Choices()
