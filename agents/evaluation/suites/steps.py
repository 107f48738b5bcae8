"""Reads the steps of a scenario in our own format. Each is checked against those before it."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, get_args

import msgspec
from django.utils import timezone
from django.utils.translation import gettext as _

from agents.core import limits, scopes
from agents.evaluation import phrases
from agents.evaluation.running.past import Past
from agents.evaluation.suite import (
    Attach,
    Case,
    Clue,
    Line,
    Operate,
    Remember,
    Review,
    Say,
    Step,
    Work,
)
from agents.evaluation.suites.fields import Fields, quoted, refusal, taken, unknown
from agents.transfer.files.times import instant
from agents.transfer.notes import excerpt

_ROLES = get_args(Line.__annotations__["role"])
_ACTS = get_args(Review.__annotations__["act"])
_REWORDINGS = ("correct", "supersede")
_KINDS = get_args(Remember.__annotations__["kind"])
_OUTCOMES = get_args(Operate.__annotations__["outcome"])
_DATED = ("subject", "scope", "at", "days_ago")
_UNWANTED = ("stale", "foreign", "ignore")
_CHECKS = ("answer", "rubric", "accept", "abstain", "action", "evidence", *_UNWANTED)
_DAYS = 10_000
# The key that says what a step does, and the others that it may have.
_KEYS: Mapping[str, tuple[str, ...]] = {
    "say": ("thread", "consolidate", *_DATED),
    "remember": ("kind", "key", "value", "shared", "cites", *_DATED),
    **dict.fromkeys(_ACTS, ("subject",)),
    **dict.fromkeys(_REWORDINGS, ("to", "value", "subject")),
    "operation": ("task", "arguments", "outcome", "receipt", "subject"),
    "artifact": ("task", "text", "subject"),
    "ask": ("id", "category", "thread", "task", "corrected", *_CHECKS, *_DATED),
    "task": ("thread", "goal", "next_action", "notes", "completed", "subject"),
}
_DETAILS = {key for keys in _KEYS.values() for key in keys}


@dataclass
class _Thread:
    subject: str
    scope: str
    texts: dict[str, str] = field(default_factory=dict)  # by message id


def verb_of(step: Fields) -> str:
    """The key that says what the step does. Other steps name a task too, so that comes last."""
    verbs = [key for key in step.given if key in _KEYS and key != "task"]
    if len(verbs) > 1:
        raise step.refuse(verbs[1], _("This is another step. Put a dash before it."))
    if verbs:
        return verbs[0]
    first = next(iter(step.given), "")
    if "task" in step.given and first in ("task", *_KEYS["task"]):
        return "task"
    if step.given and step.given.keys() <= _DETAILS:
        raise step.refuse(first, _("This is only a part of a step. Remove the dash before it."))
    misspelt = next((key for key in step.given if key not in _DETAILS), first)
    raise step.refuse(misspelt, unknown(_("This is not a step."), misspelt, _KEYS))


class StepReader:
    def __init__(self, scenario: str, subject: str, case_ids: set[str]) -> None:
        """`case_ids` are those that the suite has so far, and are added to."""
        self.steps: list[Step] = []
        self._scenario, self._usual_subject, self._case_ids = scenario, subject, case_ids
        self._threads: dict[str, _Thread] = {}
        self._tasks: dict[str, str] = {}  # each with its subject
        self._artifacts: set[tuple[str, str]] = set()

    def read(self, verb: str, step: Fields) -> None:
        readers: Mapping[str, Callable[[Fields], Step]] = {
            "say": self._say,
            "remember": self._remember,
            **dict.fromkeys(_ACTS, self._review),
            "operation": self._operation,
            "artifact": self._artifact,
            "ask": self._ask,
            "task": self._task,
        }
        step.require(verb)
        step.allow(verb, *_KEYS[verb])
        self.steps.append(readers[verb](step))

    def _say(self, step: Fields) -> Say:
        name = step.name("thread") or f"step-{len(self.steps) + 1}"
        dated = self._dated(step)
        thread = self._threads.setdefault(name, _Thread(dated["subject"], dated["scope"]))
        step.at_most("say", limits.MESSAGES_PER_REQUEST)
        consolidate = step.flag("consolidate", default=True)
        return Say(thread=name, lines=list(_lines(step, thread)), consolidate=consolidate, **dated)

    def _remember(self, step: Fields) -> Remember:
        dated, cited = self._dated(step), Clue()
        if step.flag("shared") and "subject" in step:
            raise step.refuse("subject", _("A shared record has no subject."))
        if "cites" in step:
            cited = self._cited(step, dated["subject"])
        return Remember(
            statement=step.text("remember", limits.STATEMENT_CHARS),
            kind=step.choice("kind", _KINDS, "semantic"),
            key=step.name("key"),
            value=step.data("value"),
            shared=step.flag("shared"),
            thread=cited.thread,
            message=cited.message,
            quote=cited.words,
            **dated,
        )

    def _review(self, step: Fields) -> Review:
        act = next(act for act in _ACTS if act in step)
        if act in _REWORDINGS:
            step.require("to")
        return Review(
            act=act,
            find=step.text(act, limits.QUERY_CHARS),
            statement=step.text("to", limits.STATEMENT_CHARS),
            value=step.data("value"),
            subject=self._subject(step),
        )

    def _task(self, step: Fields) -> Work:
        subject = self._tasks.setdefault(step.name("task"), self._subject(step))
        return Work(
            task=step.name("task"),
            thread=_known(step, "thread", self._threads),
            goal=step.text("goal", limits.TASK_TEXT_CHARS),
            next_action=step.text("next_action", limits.TASK_TEXT_CHARS),
            notes=_mapping(step, "notes"),
            completed=step.flag("completed"),
            subject=subject,
        )

    def _operation(self, step: Fields) -> Operate:
        step.require("task")
        return Operate(
            action=step.text("operation", limits.LABEL_CHARS),
            task=_known(step, "task", self._tasks),
            arguments=_mapping(step, "arguments"),
            outcome=step.choice("outcome", _OUTCOMES, "succeeded"),
            receipt=step.data("receipt"),
            subject=self._subject(step),
        )

    def _artifact(self, step: Fields) -> Attach:
        step.require("task", "text")
        task, name = _known(step, "task", self._tasks), step.name("artifact")
        if (task, name) in self._artifacts:
            raise step.refuse("artifact", taken(name))
        self._artifacts.add((task, name))
        return Attach(task=task, name=name, text=step.text("text"), subject=self._subject(step))

    def _ask(self, step: Fields) -> Case:
        number = 1 + sum(isinstance(earlier, Case) for earlier in self.steps)
        case = Case(
            id=step.name("id") or f"{self._scenario}-{number}",
            question=step.text("ask", limits.CONTEXT_GIVEN_CHARS),
            category=step.text("category", limits.LABEL_CHARS),
            thread=_known(step, "thread", self._threads),
            task=_known(step, "task", self._tasks),
            answer=step.text("answer") or step.text("rubric"),
            is_rubric="rubric" in step,
            accept=_phrases(step, "accept"),
            abstain=step.flag("abstain"),
            action=step.text("action", limits.LABEL_CHARS),
            stale=_phrases(step, "stale"),
            foreign=_phrases(step, "foreign"),
            ignore=_phrases(step, "ignore"),
            corrected=step.flag("corrected"),
            **self._dated(step),
        )
        if case.id in self._case_ids:
            raise step.refuse("id", taken(case.id))
        self._case_ids.add(case.id)
        past = Past(self.steps, timezone.now())
        case = msgspec.structs.replace(case, evidence=list(self._evidence(step, case, past)))
        _require_sense(step, case, past)
        return case

    def _evidence(self, step: Fields, case: Case, past: Past) -> Iterator[Clue]:
        step.at_most("evidence", limits.LIST_ITEMS)
        for given in step.one_or_many("evidence"):
            clue = self._clue(step, "evidence", given, case.subject)
            if not past.source_of(clue, case):
                detail = _("No earlier step of this subject and scope has the words “%(words)s”.")
                raise step.refuse("evidence", detail % {"words": excerpt(clue.words)})
            yield clue

    def _cited(self, step: Fields, subject: str) -> Clue:
        """Words alone stand for the latest message that has them."""
        clue = self._clue(step, "cites", step.given["cites"], subject)
        said = Past(self.steps, timezone.now()).messages
        for (thread, message), source in reversed(said.items()):
            is_meant = not clue.message or (clue.thread, clue.message) == (thread, message)
            if is_meant and source.subject == subject and clue.words in source.text:
                return Clue(thread=thread, message=message, words=clue.words or source.text)
        detail = _("No earlier message of this subject has exactly the words “%(words)s”.")
        raise step.refuse("cites", detail % {"words": excerpt(clue.words)})

    def _clue(self, step: Fields, key: str, given: object, subject: str) -> Clue:
        if not isinstance(given, dict):
            plain = Fields({key: given}, step.where)
            plain.require(key)
            return Clue(words=plain.text(key, limits.QUERY_CHARS))
        clue = Fields(given, (*step.where, quoted(key)))
        clue.allow("words", "thread", "message")
        clue.require("message" if "thread" in clue or "words" not in clue else "words")
        words, message = clue.text("words", limits.QUERY_CHARS), clue.name("message")
        if not message:
            return Clue(words=words)
        own = {name: thread for name, thread in self._threads.items() if thread.subject == subject}
        named = _known(clue, "thread", own)
        holding = [name for name in ([named] if named else own) if message in own[name].texts]
        if not holding:
            detail = _("No earlier message of this subject has the id “%(id)s”.")
            raise clue.refuse("message", detail % {"id": excerpt(message)})
        if len(holding) > 1:
            raise clue.refuse("message", _("Several threads have this id. Name the thread."))
        if words and not phrases.has(own[holding[0]].texts[message], words):
            raise clue.refuse("words", _("The message does not have these words."))
        return Clue(words=words, thread=holding[0], message=message)

    def _subject(self, step: Fields) -> str:
        """That of its thread or task, if it names none."""
        thread = self._threads.get(step.name("thread"))
        owners = {"thread": thread and thread.subject, "task": self._tasks.get(step.name("task"))}
        subject = step.name("subject") or owners["thread"] or owners["task"] or self._usual_subject
        for key, owner in owners.items():
            if owner and owner != subject:
                detail = _("This belongs to the subject “%(name)s”.")
                raise step.refuse(key, detail % {"name": excerpt(owner)})
        return subject

    def _dated(self, step: Fields) -> dict[str, Any]:
        _require_apart(step, "at", "days_ago")
        thread = self._threads.get(step.name("thread"))
        scope = thread.scope if thread and "scope" not in step else step.name("scope")
        return {
            "subject": self._subject(step),
            "scope": scopes.normalise(scope),
            "at": _moment(step) if "at" in step else None,
            "days_ago": step.number("days_ago", -_DAYS, _DAYS) if "days_ago" in step else None,
        }


def _lines(step: Fields, thread: _Thread) -> Iterator[Line]:
    for number, given in enumerate(step.one_or_many("say"), start=1):
        where = (*step.where, _("message %(number)d") % {"number": number})
        line = Fields(given if isinstance(given, dict) else {"user": given}, where)
        line.allow(*_ROLES, "id", "name")
        roles = [role for role in _ROLES if role in line.given]
        if len(roles) != 1:
            raise refusal(where, _("Begin each message with “- user:” or “- assistant:”."))
        line.require(roles[0])
        id = line.name("id") or str(len(thread.texts) + 1)
        if id in thread.texts:
            raise line.refuse("id", taken(id))
        thread.texts[id] = line.text(roles[0])
        yield Line(id=id, role=roles[0], text=thread.texts[id], name=line.name("name"))


def _known(step: Fields, key: str, known: Mapping[str, object]) -> str:
    if (name := step.name(key)) and name not in known:
        detail = _("No earlier step begins “%(name)s”.") % {"name": excerpt(name)}
        raise step.refuse(key, unknown(detail, name, known))
    return name


def _mapping(step: Fields, key: str) -> dict[str, Any]:
    step.data(key)
    return step.inner(key).given


def _phrases(step: Fields, key: str) -> list[str]:
    step.at_most(key, limits.LIST_ITEMS)
    for given in step.one_or_many(key):
        Fields({key: given}, step.where).require(key)
    return step.texts(key, limits.QUERY_CHARS)


def _moment(step: Fields) -> datetime:
    if moment := instant(step.name("at")):
        return moment
    raise step.refuse(
        "at", _("Give a date such as 2025-03-14, or a time such as 2025-03-14 09:30.")
    )


def _require_apart(step: Fields, one: str, other: str) -> None:
    if one in step and other in step:
        raise step.refuse(other, _("This can't be given with “%(key)s”.") % {"key": one})


def _require_sense(step: Fields, case: Case, past: Past) -> None:
    """A check that could not fail would flatter every arm."""
    _require_apart(step, "answer", "rubric")
    if case.abstain:
        for key in ("answer", "rubric", "accept"):
            _require_apart(step, "abstain", key)
    else:  # YAML reads `answer: #1` as no value.
        step.require(*(key for key in ("answer", "rubric") if key in step.given))
    if not any(getattr(case, key) for key in _CHECKS if key != "rubric"):
        detail = _("Nothing would be checked. Give one of: %(names)s.")
        raise refusal(step.where, detail % {"names": ", ".join(_CHECKS)})
    for key in _UNWANTED:
        words = getattr(case, key)
        if words and not any(phrases.has_any(source.text, words) for source in past.sources):
            detail = _("No earlier step has the words “%(words)s”.")
            raise step.refuse(key, detail % {"words": excerpt(words[0])})
    if case.corrected:
        step.require("stale")
