"""A request for a context, and whose conversation it is about."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from uuid import UUID

from django.utils.translation import gettext as _

from agents.access.actor import Actor
from agents.access.models import Subject
from agents.access.roles import Right
from agents.access.subjects import find_subject
from agents.core import limits
from agents.core.errors import Conflict, NotFound
from agents.execution.models import Task
from agents.execution.tasks import reading as tasks
from agents.threads import archived
from agents.threads.models import Thread
from agents.threads.reading import list_threads
from agents.threads.writing import NewMessage, subject_differs


@dataclass(frozen=True, kw_only=True)
class Settings:
    budget_tokens: int = limits.CONTEXT_TOKENS
    reserve_tokens: int = 0
    max_turns: int | None = None
    keep_tool_results: int | None = None
    tool_result_tokens: int | None = None
    limit: int = 10
    rerank: bool = False
    tokenizer: str = "auto"
    single_system_message: bool = False

    @property
    def room(self) -> int:
        return self.budget_tokens - self.reserve_tokens


@dataclass(frozen=True, kw_only=True)
class Ask:
    query: str = ""
    instructions: str = ""
    subject: str | None = None
    scope: str | None = None
    thread: str | None = None
    task: str | None = None
    messages: Sequence[NewMessage] | None = None  # one that came with no id has ""
    erased_ids: Collection[str] = ()  # of those `messages` that now hold only a placeholder
    settings: Settings = field(default_factory=Settings)
    asked_at: datetime | None = None  # for one that is run again: later messages stay out

    # An evaluation asks on a day in the past, and leaves parts out to see what they are worth.
    today: date | None = None
    with_summary: bool = True
    with_memory: bool = True  # the profile, and the marks on outdated turns. Recall has `limit`.


@dataclass(frozen=True)
class Place:
    """The subject and the thread may be named and not stored yet."""

    subject_name: str | None
    subject: Subject | None
    thread_name: str
    thread: Thread | None
    task: Task | None
    scope: str

    @property
    def subject_id(self) -> UUID | None:
        return self.subject.id if self.subject else None


def locate(actor: Actor, ask: Ask) -> Place:
    """Somebody else's thread is as empty as one that is not stored, so the two look the same."""
    actor.require(Right.INSPECT)
    subject = find_subject(actor, ask.subject)
    if actor.subject_id and subject is None:
        raise NotFound(field="subject_id")
    name = subject.name if subject else ask.subject
    task = tasks.visible(actor).filter(name=ask.task).first() if ask.task else None
    if ask.task and task is None:
        raise NotFound(field="task_id")
    if task and task.subject:
        if name not in (None, task.subject.name):
            detail = _("This belongs to another subject.")
            raise Conflict(detail, field="task_id", code="subject_differs")
        name, subject = task.subject.name, task.subject
    thread = _thread(actor, ask.thread)
    if thread and name is None and thread.subject:
        name, subject = thread.subject.name, thread.subject
    elif thread and name != (thread.subject.name if thread.subject else None):
        raise subject_differs()
    archived.restore(actor, [thread] if thread else [])
    scope = ask.scope
    if scope is None:
        scoped = thread or _thread(actor, task.thread_name if task else None)
        scope = scoped.scope if scoped else ""
    return Place(name, subject, ask.thread or "", thread, task, scope)


def _thread(actor: Actor, name: str | None) -> Thread | None:
    return list_threads(actor, thread=name).first() if name else None
