"""Answering a task whose agent keeps changing it faster than a person can type."""

from contextlib import suppress
from hashlib import sha256
from uuid import UUID

from agents.access.actor import Actor
from agents.core.errors import StaleVersion
from agents.execution.models import Task
from agents.execution.tasks import reading, transitions

_TRIES = 5


def question_digest(task: Task) -> str:
    """Stays the same for as long as the task asks the same thing. Empty if it asks nothing."""
    if task.asked_at is None:
        return ""
    return sha256(f"{task.asked_at.isoformat()} {task.question}".encode()).hexdigest()


def answer(actor: Actor, task_id: UUID, *, state_version: int, asked: str, answer: str) -> Task:
    """`asked` is the digest of the question that was seen. While that stands, any version does."""
    for _ in range(_TRIES):
        task = reading.get_task(actor, task_id)
        if not asked or asked != question_digest(task):
            break
        with suppress(StaleVersion):
            return transitions.answer(
                actor, task_id, state_version=task.state_version, answer=answer
            )
    return transitions.answer(actor, task_id, state_version=state_version, answer=answer)
