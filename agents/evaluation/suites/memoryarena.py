"""MemoryArena, by He et al. (memoryarena.github.io): chains of tasks that build on each other.

Each task is asked in a thread of its own, and then stored there with its reference answer. So one
wrong reply does not fail the rest of its chain, and all arms remember the same.
"""

import json
from collections.abc import Iterator

from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from agents.core import limits
from agents.evaluation.suite import Case, Clue, Line, Say, Step
from agents.evaluation.suites.fields import Fields
from agents.evaluation.suites.published import Benchmark, require_as_many

_OPENING = "background"
_BUDGET_TOKENS = 16_000  # A task, or one answer, may be pages long.


def _steps(row: Fields, id: str) -> Iterator[Step]:
    needed: list[Clue] = []
    if opening := list(_opening(row)):
        yield Say(thread=_OPENING, lines=opening)
        needed += (Clue(thread=_OPENING, message=line.id) for line in opening)
    for number, task in enumerate(_tasks(row), start=1):
        thread, background = f"task-{number}", _told(task, "backgrounds")
        question, answer = _told(task, "questions"), _told(task, "answers")
        if background:
            yield Say(thread=thread, lines=[Line(id="background", role="user", text=background)])
        yield Case(
            id=f"{id}-{number}",
            question=question,
            category="first-task" if number == 1 else "later-task",
            thread=thread if background else "",
            answer=answer,
            evidence=list(needed),
        )
        if number < len(row.items("questions")):
            done = list(_exchange(question, answer))
            yield Say(thread=thread, lines=done)
            needed.append(Clue(thread=thread, message=done[-1].id))


def _opening(row: Fields) -> Iterator[Line]:
    """What the whole chain begins with. In the travel set, it is the first traveller's plan."""
    if not _has_many_backgrounds(row) and (background := _told(row, "backgrounds")):
        yield Line(id="background", role="user", text=background)
    person = row.inner("base_person")
    yield from _exchange(_told(person, "query"), _told(person, "daily_plans"))


def _exchange(question: str, answer: str) -> Iterator[Line]:
    if question:
        yield Line(id="question", role="user", text=question)
    if answer:
        yield Line(id="answer", role="assistant", text=answer)


def _tasks(row: Fields) -> Iterator[Fields]:
    row.require("questions")
    row.at_most("questions", limits.LIST_ITEMS)
    keys = ["questions", "answers", *(["backgrounds"] if _has_many_backgrounds(row) else [])]
    for key in keys:
        require_as_many(row, key, "questions")
    for number, values in enumerate(zip(*map(row.items, keys), strict=True), start=1):
        where = (*row.where, _("question %(number)d") % {"number": number})
        task = Fields(dict(zip(keys, values, strict=True)), where)
        task.require("questions")
        yield task


def _has_many_backgrounds(row: Fields) -> bool:
    return isinstance(listed := row.given.get("backgrounds"), list) and bool(listed)


def _told(fields: Fields, key: str) -> str:
    """A product or a plan is given as an object or a list, and is told as JSON."""
    value = fields.given.get(key)
    if isinstance(value, dict | list):
        value = json.dumps(value, ensure_ascii=False) if value else ""
    return Fields({key: value}, fields.where).text(key).strip()


BENCHMARK = Benchmark(
    format="memoryarena",
    marks=frozenset({"questions", "answers"}),
    id_key="id",
    steps_of=_steps,
    defaults={"budget_tokens": _BUDGET_TOKENS},
    notice=gettext_noop(
        "MemoryArena is by He et al. (2026). Its interactive environments are not included, so "
        "these figures can't be compared with published ones. Each task is asked with the earlier "
        "tasks and their reference answers in memory, and all those answers count as its evidence."
    ),
)
