"""A correction as a scenario, and the check that this can both pass and fail."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Self

from django.utils.translation import gettext as _
from msgspec import structs

from agents.core import limits
from agents.core.errors import Invalid
from agents.core.text import fold
from agents.evaluation import phrases
from agents.evaluation.saved.wording import Side
from agents.evaluation.suite import Case, Clue, Line, Remember, Review, Say, Scenario, Step

CATEGORY = "correction"
_WORD_OR_SIGN = re.compile(r"\w+|\S")


@dataclass(frozen=True, kw_only=True)
class Source:
    """A message that the wrong record cited."""

    role: Any
    text: str
    quote: str
    at: datetime | None


@dataclass(frozen=True, kw_only=True)
class Replay:
    """It names no subject, thread or scope: alone in a scratch workspace, it needs none."""

    sources: list[Source]
    kind: Any
    since: datetime | None
    wrong: Side
    right: Side
    question: str
    evidence: list[str]
    stale: list[str]

    @classmethod
    def of(cls, scenario: Scenario) -> Self:
        """The reverse of `scenario`."""
        said = (step for step in scenario.steps if isinstance(step, Say))
        writes = [step for step in scenario.steps if isinstance(step, Remember)]
        review = next(step for step in scenario.steps if isinstance(step, Review))
        written, case = writes[0], scenario.cases[0]
        wrong = Side(written.statement, written.key, written.value)
        return cls(
            sources=[
                Source(role=say.lines[0].role, text=say.lines[0].text, quote=write.quote, at=say.at)
                for say, write in zip(said, writes, strict=False)
            ],
            kind=written.kind,
            since=written.at,
            wrong=wrong,
            right=Side(review.statement, written.key, review.value),
            question=case.question,
            evidence=[clue.words for clue in case.evidence if not wrong.says(clue.words)],
            stale=case.stale,
        )

    @property
    def messages(self) -> list[str]:
        return [source.text for source in self.sources]

    def scenario(self, id: str) -> Scenario:
        """The agent's second write has no date, so only the person's decision stands in its way."""
        old = self.wrong
        wrong = Remember(statement=old.statement, kind=self.kind, key=old.key, value=old.value)
        steps: list[Step] = [
            *self._said(),
            *self._writes(wrong),
            Review(
                act="correct",
                find=_any_word_of(self.wrong.statement),
                statement=self.right.statement,
                value=self.right.value,
            ),
            wrong,
            Case(
                id=id,
                question=self.question,
                category=CATEGORY,
                answer=self.right.statement,
                evidence=[Clue(words=words) for words in self.evidence or self._kept_word()],
                stale=self.stale,
                corrected=True,
            ),
        ]
        return Scenario(id=id, steps=steps)

    def check(self) -> None:
        if not 0 < len(self.question.strip()) <= limits.QUERY_CHARS:
            detail = _("A question has 1 to %(limit)d characters.") % {"limit": limits.QUERY_CHARS}
            raise Invalid(detail, field="question")
        _require_few(self.evidence, "evidence")
        _require_few(self.stale, "stale")
        for words in self.evidence:
            if not self.right.says(words):
                raise _misfit(
                    _("The corrected memory does not say “%(words)s”."), words, "evidence"
                )
            if self.wrong.says(words):
                raise _misfit(_("The wrong memory says “%(words)s” too."), words, "evidence")
        for words in self.stale:
            if self.right.says(words):
                raise _misfit(_("The corrected memory says “%(words)s” too."), words, "stale")
            if not self.wrong.says(words):
                raise _misfit(_("The wrong memory does not say “%(words)s”."), words, "stale")
        needed = self.evidence or self._kept_word()
        if not needed or (not self.stale and all(map(self._was_said, self.evidence))):
            detail = _("With these words the case would pass even if the correction were lost.")
            raise Invalid(detail, field="stale" if needed else "evidence")

    def _kept_word(self) -> list[str]:
        """With no word to look for, an empty context would pass."""
        words = _WORD_OR_SIGN.findall(self.right.statement)
        both = (self.right.statement, self.wrong.statement)
        longest_first = sorted(dict.fromkeys(words), key=len, reverse=True)
        return next(([w] for w in longest_first if all(phrases.has(s, w) for s in both)), [])

    def _was_said(self, words: str) -> bool:
        return any(phrases.has(text, words) for text in self.messages)

    def _said(self) -> Iterator[Say]:
        for number, source in enumerate(self.sources, start=1):
            line = Line(id=str(number), role=source.role, text=source.text)
            yield Say(thread=f"source-{number}", lines=[line], at=source.at, consolidate=False)

    def _writes(self, wrong: Remember) -> Iterator[Remember]:
        """A step cites one message, and each repeat adds its own to the record."""
        dated = structs.replace(wrong, at=self.since)
        for number, source in enumerate(self.sources, start=1):
            where = {"thread": f"source-{number}", "message": str(number)}
            yield structs.replace(dated, **where, quote=source.quote)
        if not self.sources:
            yield dated


def _any_word_of(statement: str) -> str:
    """Enough to find the scenario's only record."""
    word = _WORD_OR_SIGN.search(fold(statement))
    return word[0] if word else statement


def _require_few(listed: list[str], field: str) -> None:
    most, chars = limits.SAVED_CASE_PHRASES, limits.SAVED_CASE_PHRASE_CHARS
    if len(listed) > most or any(len(words) > chars for words in listed):
        detail = _("Give up to %(most)d phrases, of up to %(chars)d characters each.")
        raise Invalid(detail % {"most": most, "chars": chars}, field=field)


def _misfit(detail: str, words: str, field: str) -> Invalid:
    return Invalid(detail % {"words": words}, field=field)
