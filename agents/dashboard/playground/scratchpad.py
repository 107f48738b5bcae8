"""The task of a playground thread, which has the thread's name.

It holds counts and none of what was said, since erasing a message does not reach a task.
"""

from contextlib import suppress
from typing import Any

from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from agents.access.actor import Actor
from agents.access.workspaces import tenants
from agents.contexts.models import Context
from agents.core import limits
from agents.core.errors import Conflict, Refusal
from agents.dashboard.playground.names import PATTERN
from agents.execution.models import Task
from agents.execution.tasks import reading as tasks
from agents.execution.tasks.state import PAD
from agents.execution.tasks.transitions import transition
from agents.execution.tasks.writing import create_task, lock_named, update_task
from agents.execution.vocabulary import MergeRule, Outcome, TaskStatus, WaitsFor
from agents.threads.models import Thread

REPLIES, CONTEXT_TOKENS = "replies", "last_context_tokens"


def open_task(actor: Actor, thread_name: str, subject: str | None = None) -> Task:
    """The locked task, made if it is new or was erased. Call it under `locks.join_writers`."""
    if task := lock_named(actor, thread_name):
        if task.waits_for == WaitsFor.OTHER:
            return _move(actor, task, TaskStatus.RUNNING)
        return task
    task, _is_new = create_task(
        actor,
        task=thread_name,
        thread=thread_name,
        subject=subject,
        status=TaskStatus.RUNNING,
        goal=_("Chat in the playground"),
        merge_rules={PAD + REPLIES: MergeRule.ADD},
    )
    return task


def end_earlier(actor: Actor, thread: Thread) -> None:
    """Cancel the idle tasks of the subject's earlier threads. Call it outside a transaction.

    Completing them would claim a result, and the demo operation could become a procedure.
    """
    earlier = _at_rest(tasks.visible(actor)).filter(
        Q(status=TaskStatus.RUNNING) | Q(waits_for=WaitsFor.OTHER),
        subject=thread.subject_id,
        created_at__lt=thread.created_at,
    )
    for task in earlier.exclude(name=thread.name):
        _move(actor, task, TaskStatus.CANCELLED, _("A new thread was begun in the playground."))


def pause_idle() -> None:
    """A chat has no end, and its task would be listed as running for ever."""
    running = Task.objects.filter(workspace__in=tenants(), status=TaskStatus.RUNNING)
    for task in _at_rest(running).filter(updated_at__lt=timezone.now() - limits.PLAYGROUND_IDLE):
        _move(Actor.system(task.workspace_id), task, TaskStatus.WAITING)


def count_turn(actor: Actor, task: Task) -> None:
    _update(actor, task, merge={f"{PAD}step_count": 1})


def count_reply(actor: Actor, task: Task | None) -> None:
    if task and PAD + REPLIES in task.merge_rules:
        _update(actor, task, merge={PAD + REPLIES: 1})


def note_context(actor: Actor, task: Task | None, context: Context) -> None:
    if task:
        _update(actor, task, scratchpad={CONTEXT_TOKENS: context.tokens})


def _update(actor: Actor, task: Task, **change: Any) -> None:
    with suppress(Conflict):  # The chat goes on when its task was cancelled or its journal is full.
        update_task(actor, task.id, state_version=task.state_version, **change)


def _at_rest(among: QuerySet[Task]) -> QuerySet[Task]:
    return among.filter(name__regex=PATTERN).exclude(operations__outcome=Outcome.PENDING)


def _move(actor: Actor, task: Task, status: TaskStatus, reason: str = "") -> Task:
    with suppress(Refusal):  # Somebody has just used or erased it, or its journal is full.
        return transition(
            actor, task.id, state_version=task.state_version, status=status, reason=reason
        )
    return task
