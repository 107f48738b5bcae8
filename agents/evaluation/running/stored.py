"""Whether a scratch workspace holds a piece of evidence, in any form that a model could get."""

from collections.abc import Iterator

from django.db.models import Q

from agents.access.actor import Actor
from agents.access.subjects import find_subject
from agents.core import limits
from agents.evaluation import phrases
from agents.evaluation.suite import Case, Clue
from agents.execution.artifacts import reading as artifacts
from agents.execution.artifacts.lines import read_lines
from agents.execution.operations import reading as operations
from agents.execution.tasks import reading as tasks
from agents.memory.models import SHARED
from agents.memory.reading import Selection, list_records
from agents.recall import passages, texts
from agents.threads.reading import list_messages


def is_stored(agent: Actor, case: Case, clue: Clue) -> bool:
    """A withheld message does not count, nor does a record that is not in force."""
    subject = find_subject(agent, case.subject)
    said = list_messages(agent, subject=case.subject)
    if subject:
        said = said.exclude(id__in=passages.withheld_from(agent.workspace_id, subject.id))
    if clue.message:
        return said.filter(thread__name=clue.thread, name=clue.message).exists()
    spoken = said.values_list("text", flat=True).iterator()
    return any(phrases.has(text or "", clue.words) for text in spoken) or any(
        phrases.has(text, clue.words) for text in _noted(agent, case)
    )


def _noted(agent: Actor, case: Case) -> Iterator[str]:
    own = Q(subject__name=case.subject)
    yield from map(texts.of_record, list_records(agent, Selection()).filter(own | SHARED))
    for task in tasks.visible(agent).filter(own):
        yield texts.of_value([task.goal, task.next_action, task.scratchpad])
    for done in operations.visible(agent).filter(own):
        yield texts.of_value([done.action, done.outcome, done.arguments, done.receipt])
    for artifact in artifacts.visible(agent).filter(own):
        lines = read_lines(agent, artifact.id, start=1, count=limits.ARTIFACT_LINES).lines
        yield "\n".join([artifact.name, *(line.text for line in lines)])
