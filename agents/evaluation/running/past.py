"""What a scenario has said and done before a case, as the suite's author wrote it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from agents.core import scopes
from agents.evaluation import phrases
from agents.evaluation.running.shown import Place
from agents.evaluation.suite import Attach, Case, Clue, Operate, Remember, Review, Say, Step, Work
from agents.recall.texts import of_value


@dataclass(frozen=True)
class Source:
    """A message, or another step put into words."""

    text: str
    subject: str | None  # None: it is shared
    scope: str = ""
    place: Place | None = None
    role: str = ""
    name: str = ""
    at: datetime | None = None
    is_review: bool = False  # A person wrote it in place of a record.


@dataclass(frozen=True)
class Past:
    steps: Sequence[Step]
    now: datetime
    has_mishap: bool = False  # One of the steps did not go as it is written.

    @cached_property
    def sources(self) -> list[Source]:
        return [source for step in self.steps for source in self._sources_in(step)]

    @cached_property
    def messages(self) -> dict[Place, Source]:
        return {source.place: source for source in self.sources if source.place}

    @cached_property
    def lengths(self) -> dict[Place, int]:
        return {place: len(source.text) for place, source in self.messages.items()}

    def source_of(self, clue: Clue, case: Case) -> Source | None:
        """Its message, or else the latest step that has its words and applies to the case."""
        if clue.message:
            return self.messages.get((clue.thread, clue.message))
        applying = self._applying(case)
        if case.corrected:  # The wrong claim may have the words too, and may have come back.
            applying.sort(key=lambda source: not source.is_review)
        return next((source for source in applying if phrases.has(source.text, clue.words)), None)

    def wrong_claim(self, case: Case) -> str:
        """What a person has put right: the latest other step that has the case's stale words."""
        claims = (s.text for s in self._applying(case) if case.corrected and not s.is_review)
        return next((text for text in claims if phrases.has_any(text, case.stale)), "")

    def words_of(self, clue: Clue, case: Case) -> str:
        """A message that spells the answer out is found only if that part of it is shown."""
        source, answer = self.source_of(clue, case), case.answer.rstrip(". ")
        if clue.words or not source or not phrases.has(source.text, answer):
            return clue.words
        return answer

    def may_have_done(self, action: str, subject: str) -> bool:
        done = (s for s in self.steps if isinstance(s, Operate) and s.outcome != "failed")
        return any((step.action, step.subject) == (action, subject) for step in done)

    def _applying(self, case: Case) -> list[Source]:
        """The latest first."""
        subjects, enclosing = (None, case.subject), scopes.enclosing(case.scope)
        return [s for s in reversed(self.sources) if s.subject in subjects and s.scope in enclosing]

    def _sources_in(self, step: Step) -> Iterator[Source]:
        match step:
            case Say():
                at = step.moment(self.now)
                for x in step.lines:
                    place = (step.thread, x.id)
                    yield Source(x.text, step.subject, step.scope, place, x.role, x.name, at)
            case Remember():
                subject, at = None if step.shared else step.subject, step.moment(self.now)
                yield Source(_joined(step.statement, step.value), subject, step.scope, at=at)
            case Review() if step.statement:
                yield Source(_joined(step.statement, step.value), step.subject, is_review=True)
            case Work():
                yield Source(_joined(step.goal, step.next_action, step.notes), step.subject)
            case Operate():
                told = _joined(
                    step.action, step.arguments, f"outcome: {step.outcome}", step.receipt
                )
                yield Source(told, step.subject)
            case Attach():
                yield Source(f"{step.name}\n{step.text}", step.subject)


def _joined(*parts: object) -> str:
    return "\n".join(dict.fromkeys(filter(None, map(of_value, parts))))
