"""Puts a task's trail into words: its dated outcome, and the way to do it again. No database."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC

from django.utils.text import Truncator

from agents.consolidation.derive.language import wording_for
from agents.consolidation.derive.trails import Deed, Trail
from agents.consolidation.rules.secrets import has_secret
from agents.core import limits
from agents.core.text import fold, storable
from agents.execution.vocabulary import Outcome, SettledBy
from agents.recall import terms

_NAMES_SHOWN = 8
_PROOFS_NAMED = 3
_LEAST_VALUE_CHARS = 2
# What differs from one run of a task to the next: a blank, a number, or a name within a sentence.
_PARTICULAR = re.compile(r"\{\w*\}|\S*\d\S*|(?<=\s)[A-ZА-ЯЁ]\S*")


@dataclass(frozen=True, kw_only=True)
class Procedure:
    statement: str
    preconditions: list[str]
    pitfalls: list[str]
    verification: list[str]
    gist: object  # the same for another task that did the same

    @property
    def text(self) -> str:
        return "\n".join([self.statement, *self.preconditions, *self.pitfalls, *self.verification])


class Writer:
    def __init__(self, trail: Trail) -> None:
        self.trail = trail
        told = [trail.task.goal, *(step for step in trail.steps if isinstance(step, str))]
        self.phrases = wording_for(" ".join(told)).procedures
        pairs = {pair for deed in trail.deeds for pair in deed.values}
        self.values = sorted(
            (pair for pair in pairs if len(pair[1].strip()) >= _LEAST_VALUE_CHARS),
            key=lambda pair: (-len(pair[1]), pair),
        )
        self.actions = _distinct(_safe(deed.action) for deed in trail.deeds if deed.succeeded)

    def outcome(self) -> str:
        """The goal keeps its particulars, which are what happened, but for any that is a secret."""
        trail, goal = self.trail, self.trail.task.goal
        secrets = [(n, v) for n, v in self.values if v in goal and has_secret(f"{n}: {v}")]
        proofs = [
            *(self._say(f"by_{deed.verified_by}", action=deed.action) for deed in trail.proofs),
            *(self._say("by_artifact", name=self._general(file.name)) for file in trail.files),
        ]
        return self.phrases["outcome"].format(
            date=f"{trail.ended_at.astimezone(UTC):%Y-%m-%d}",
            goal=_safe(_blanked(goal, secrets)) or self._untitled(),
            proofs=", ".join(_distinct(proofs)[:_PROOFS_NAMED]),
            task=_safe(trail.task.name) or trail.task.id,
        )

    def procedure(self) -> Procedure | None:
        """None if it would be too long: half of a procedure is a wrong one."""
        steps = _distinct(self._steps())
        if not self.trail.is_whole or len(steps) > limits.PROCEDURE_STEPS:
            return None
        goal = self._general(self.trail.task.goal)
        numbered = (f"{number}. {step}" for number, step in enumerate(steps, start=1))
        matter = terms.base_forms(_PARTICULAR.sub(" ", goal))
        return Procedure(
            statement="\n".join([self._say("title", goal=goal or self._untitled()), *numbered]),
            preconditions=_distinct(self._preconditions())[: limits.PROCEDURE_STEPS],
            pitfalls=_distinct(self._pitfalls())[: limits.PROCEDURE_STEPS],
            verification=_distinct(self._verification())[: limits.PROCEDURE_STEPS],
            gist=(self.actions, sorted(matter)),
        )

    def _steps(self) -> Iterator[str]:
        for step in self.trail.steps:
            if isinstance(step, Deed):
                yield self._with_names("call", step, step.argument_names)
            else:
                yield self._general(step)
        yield from (self._say("store", name=self._general(f.name)) for f in self.trail.files)

    def _preconditions(self) -> Iterator[str]:
        yield self._say("can_call", actions=", ".join(self.actions)) or self._say("can_store")
        types = _distinct(ref["kind"] for ref in self.trail.task.external_refs)
        yield self._say("is_current", types=", ".join(types))
        for question in self.trail.questions:
            yield self._say("has_answer", question=self._general(question))

    def _pitfalls(self) -> Iterator[str]:
        for deed in self.trail.deeds:
            if Outcome.FAILED in deed.outcomes:
                phrase = "failed_first" if deed.action in self.actions else "failed"
                yield self._say(phrase, action=deed.action)
            for doubt in (Outcome.UNKNOWN, Outcome.CONFLICT):
                if doubt in deed.outcomes:
                    yield self._say(doubt.value, action=deed.action)
        if self.trail.questions:
            yield self._say("waited_for_person")
        for reason in self.trail.waits:
            yield self._say("waited_for", reason=self._general(reason)) or self._say("waited")

    def _verification(self) -> Iterator[str]:
        for deed in self.trail.proofs:
            if deed.verified_by == SettledBy.CHECK:
                yield self._say("check", action=deed.action)
            else:
                yield self._with_names("receipt", deed, deed.receipt_names)
        yield from (self._say("artifact", name=self._general(f.name)) for f in self.trail.files)

    def _untitled(self) -> str:
        return _safe(", ".join(self.actions or (self._general(f.name) for f in self.trail.files)))

    def _with_names(self, phrase: str, deed: Deed, names: list[str]) -> str:
        listed = ", ".join(names[:_NAMES_SHOWN])
        named = self._say(f"{phrase}_with", action=deed.action, names=listed)
        return named or self._say(phrase, action=deed.action)

    def _say(self, phrase: str, **parts: str) -> str:
        """Nothing, if one of its parts is empty or holds a secret."""
        safe = {name: _safe(part) for name, part in parts.items()}
        return self.phrases[phrase].format(**safe) if all(safe.values()) else ""

    def _general(self, text: str) -> str:
        return "" if has_secret(text) else _safe(_blanked(text, self.values))


def _blanked(text: str, values: Iterable[tuple[str, str]]) -> str:
    """With an argument's name in place of its value: "Refund order {order_id}"."""
    folded = fold(text)
    present = [(name, value.strip()) for name, value in values if fold(value) in folded]
    if not present:
        return text
    either = "|".join(f"({re.escape(value)})" for _name, value in present)
    return re.sub(
        rf"(?<!\w)(?:{either})(?!\w)",
        lambda found: f"{{{present[(found.lastindex or 1) - 1][0]}}}",
        text,
        flags=re.IGNORECASE,
    )


def _safe(text: str) -> str:
    line = Truncator(" ".join(storable(text).split())).chars(limits.PROCEDURE_LINE_CHARS, "…")
    return "" if has_secret(text) else line


def _distinct(texts: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, texts)))
