"""Reads what a verified task left behind, without secrets or what its subject has excluded."""

from collections.abc import Callable, Collection, Iterable
from functools import cache
from itertools import islice
from uuid import UUID

from agents.access.actor import Actor
from agents.consolidation.models import Lesson
from agents.consolidation.privacy.choices import Choices, choices_of
from agents.consolidation.rules.secrets import has_secret
from agents.contexts import fence
from agents.contexts.outcomes import Results
from agents.core import limits
from agents.core.errors import Refusal
from agents.execution.artifacts import reading as artifacts
from agents.execution.artifacts.lines import read_lines
from agents.execution.models import Artifact, Task
from agents.execution.operations import reading as operations
from agents.execution.tasks import reading as tasks
from agents.execution.tasks.state import EMPTY_SCRATCHPAD
from agents.execution.vocabulary import Outcome
from agents.recall.texts import of_value

_MOST, _CHARS = limits.CONTEXT_OUTCOME_PARTS, limits.CONTEXT_OUTCOME_CHARS
_LINES_READ = 20
_BOOKKEEPING = EMPTY_SCRATCHPAD.keys() - {"results"}


def results_of(
    actor: Actor, record_ids: Collection[UUID], current: Task | None
) -> dict[UUID, Results]:
    """Only the lesson's own parts are read: erasing any of them erases the record and its contexts.

    A shared outcome has none, since the person who confirmed it saw only its words.
    """
    own = tasks.visible(actor).exclude(subject=None)
    lessons = Lesson.objects.filter(episode_id__in=record_ids, task__in=own).exclude(task=current)
    choices = cache(choices_of)
    return {
        lesson.episode_id: _read(actor, lesson, choices(lesson.task.subject_id))
        for lesson in lessons.select_related("task")
        if lesson.episode_id
    }


def _read(actor: Actor, lesson: Lesson, choices: Choices) -> Results:
    task = lesson.task

    def may_show(value: object) -> bool:
        # Further than is shown, or a secret that is cut in two would not be known for one.
        text = of_value(fence.brief(value, 2 * _CHARS))
        return bool(value) and not (has_secret(text) or choices.excludes(text))

    done = operations.visible(actor).filter(id__in=lesson.proofs, outcome=Outcome.SUCCEEDED)
    receipts = {op: op.receipt for op in done[:_MOST] if may_show(op.receipt)}
    files = artifacts.visible(actor).filter(id__in=lesson.proofs)[:_MOST]
    beginnings = {file: _beginning(actor, file) for file in files if may_show(file.name)}
    return Results(
        task,
        receipts={op: fence.brief(receipt, _CHARS) for op, receipt in receipts.items()},
        notes={key: fence.brief(task.scratchpad[key], _CHARS) for key in _keys(task, may_show)},
        files={
            file: str(fence.brief(text, _CHARS)) if may_show(text) else ""
            for file, text in beginnings.items()
        },
    )


def _keys(task: Task, may_show: Callable[[object], bool]) -> Iterable[str]:
    noted = (key for key, value in task.scratchpad.items() if value and key not in _BOOKKEEPING)
    return [key for key in islice(noted, _MOST) if may_show({key: task.scratchpad[key]})]


def _beginning(actor: Actor, file: Artifact) -> str:
    try:
        found = read_lines(actor, file.id, start=1, count=_LINES_READ)
    except Refusal:  # It is no text, or the storage is down. A context is still worth having.
        return ""
    return "\n".join([*(line.text for line in found.lines), *["…"] * bool(found.next_start)])
