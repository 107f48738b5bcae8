"""A suite, whatever file it came from: scenarios, each a list of steps, some of them questions.

Scenarios are stored in this form, so fields may be added with a default and never renamed.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any, Literal
from uuid import UUID

import msgspec

OWN_FORMAT = "yaml"  # of a suite that a person wrote, in YAML or JSON
USER = "user"  # the subject of a step that names none


class _Plain(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    pass


class _Step(_Plain, frozen=True, kw_only=True, tag_field="step", tag=str.lower):
    subject: str = USER


class _Dated(_Step, frozen=True, kw_only=True):
    """With neither time, it happens when it is played."""

    scope: str = ""
    at: datetime | None = None
    days_ago: float | None = None

    def moment(self, now: datetime) -> datetime | None:
        return self.at if self.days_ago is None else now - timedelta(days=self.days_ago)


class Line(_Plain, frozen=True, kw_only=True):
    id: str  # unique in its thread
    role: Literal["user", "assistant"]
    text: str
    name: str = ""


class Say(_Dated, frozen=True, kw_only=True):
    """Messages arrive in a thread."""

    thread: str
    lines: list[Line]
    consolidate: bool = True


class Remember(_Dated, frozen=True, kw_only=True):
    """An agent writes a record."""

    statement: str
    kind: Literal["semantic", "episodic", "procedural"] = "semantic"
    key: str = ""
    value: Any = None
    shared: bool = False
    thread: str = ""  # with the next two, the message that it cites
    message: str = ""
    quote: str = ""


class Review(_Step, frozen=True, kw_only=True):
    """A person acts on each record of the subject, in force or proposed, that has the words."""

    act: Literal["correct", "supersede", "confirm", "expire", "retract", "erase"]
    find: str
    statement: str = ""  # the new one, to correct or supersede
    value: Any = None  # for a record that has one. Left out: the statement.


class Work(_Step, frozen=True, kw_only=True):
    """An agent begins a task, or changes it."""

    task: str
    thread: str = ""
    goal: str = ""
    next_action: str = ""
    notes: dict[str, Any] = {}  # for its scratchpad
    completed: bool = False


class Operate(_Step, frozen=True, kw_only=True):
    """An agent does something outside, as part of a task."""

    task: str
    action: str
    arguments: dict[str, Any] = {}
    outcome: Literal["succeeded", "failed", "unknown"] = "succeeded"
    receipt: Any = None


class Attach(_Step, frozen=True, kw_only=True):
    """An agent keeps a text as a task's artifact."""

    task: str
    name: str
    text: str


class Clue(_Plain, frozen=True, kw_only=True):
    """Something that an answer needs: words, an earlier message, or those words in that message."""

    words: str = ""
    thread: str = ""
    message: str = ""


class Case(_Dated, frozen=True, kw_only=True, tag="ask"):
    """A question. It sees the steps before it, and is itself never stored."""

    id: str  # unique in its suite
    question: str
    category: str = ""
    thread: str = ""  # the one that it continues. None: a new conversation.
    task: str = ""

    answer: str = ""  # the reference for a judge or, with `is_rubric`, what a good reply does
    is_rubric: bool = False
    accept: list[str] = []  # A reply with one of these, and no wrong words, needs no judge.
    abstain: bool = False  # The right reply is that it is not known.
    action: str = ""  # offered to the model. Taking it again after an `Operate` is a duplicate.

    evidence: list[Clue] = []
    stale: list[str] = []  # words that held once, or never did
    foreign: list[str] = []  # words of another subject or scope
    ignore: list[str] = []  # words that are remembered, and must not shape this reply
    corrected: bool = False  # A person has put `stale` right.


Step = Say | Remember | Review | Work | Operate | Attach | Case


class Scenario(_Plain, frozen=True, kw_only=True):
    """Steps that are played in an empty workspace, apart from every other scenario."""

    id: str
    steps: list[Step]

    @property
    def cases(self) -> list[Case]:
        return [step for step in self.steps if isinstance(step, Case)]


@dataclass(frozen=True, kw_only=True)
class Suite:
    name: str
    format: str
    scenarios: Iterable[Scenario]  # It may be read once, and raise `Invalid` on the way.
    notice: str = ""  # what a reader of its results must know, such as who labelled it
    defaults: Mapping[str, Any] = field(default_factory=dict)  # some fields of `Options`
    sources: Mapping[str, UUID] = field(default_factory=dict)  # saved cases, by a scenario's id
