"""What stands beside the chat: its task, and the subject's history and knowledge."""

from dataclasses import dataclass, field

from django.db.models import Q

from agents.access.actor import Actor
from agents.access.models import Subject
from agents.consolidation import job as consolidating
from agents.consolidation.derive import summarising
from agents.dashboard import summary
from agents.dashboard.cards import Card, cards_for
from agents.dashboard.openings import with_openings
from agents.dashboard.playground import ticket
from agents.execution.artifacts.reading import list_artifacts
from agents.execution.models import Artifact, Operation
from agents.execution.tasks.reading import Described, describe, list_tasks
from agents.execution.vocabulary import UNRESOLVED, Outcome
from agents.jobs.models import UNFINISHED, Status
from agents.jobs.queue import list_jobs
from agents.memory.reading import Selection, list_records
from agents.memory.vocabulary import Kind
from agents.memory.vocabulary import Status as RecordStatus
from agents.threads.models import Thread
from agents.threads.reading import list_threads

_GLIMPSE = 4
_FACTS = 8
_READING = [consolidating.JOB, consolidating.SCHEDULED_JOB, summarising.JOB]


@dataclass(frozen=True)
class Reading:
    """How far the worker is with the thread's messages."""

    is_pending: bool = False
    has_failed: bool = False


@dataclass(frozen=True)
class Scratchpad:
    row: Described | None = None
    operation: Operation | None = None  # the latest demo
    files: list[Artifact] = field(default_factory=list)

    @property
    def is_pending(self) -> bool:
        return self.operation is not None and self.operation.outcome == Outcome.PENDING

    @property
    def is_unresolved(self) -> bool:
        return self.operation is not None and self.operation.outcome in UNRESOLVED


@dataclass(frozen=True)
class LongTerm:
    threads: list[Thread] = field(default_factory=list)
    summary_groups: list[summary.Group] = field(default_factory=list)
    episodes: list[Card] = field(default_factory=list)
    facts: list[Card] = field(default_factory=list)


def reading_of(actor: Actor, thread: Thread) -> Reading:
    jobs = list_jobs(actor).filter(kind__in=_READING, target_id=thread.id)
    states = list(jobs.exclude(status=Status.SUCCEEDED).values_list("status", "error"))
    return Reading(
        is_pending=any(status in UNFINISHED for status, _error in states),
        has_failed=any(error for _status, error in states),
    )


def scratchpad_of(actor: Actor, thread: Thread) -> Scratchpad:
    operation = ticket.latest(actor, thread.name)
    rows = describe(list(list_tasks(actor, task=thread.name)))
    files = list(list_artifacts(actor, task=thread.name)[:_GLIMPSE])
    return Scratchpad(next(iter(rows), None), operation, files)


def long_term_of(actor: Actor, subject: Subject, scope: str, thread: Thread | None) -> LongTerm:
    """The records that apply in the scope, newest first, with those that wait for a person."""
    in_force = list_records(actor, Selection(subject=subject.name, scope=scope))
    proposed = list_records(
        actor, Selection(subject=subject.name, scope=scope, status=RecordStatus.PROPOSED)
    )
    records, is_episode = in_force | proposed, Q(kind=Kind.EPISODIC)
    past = list_threads(actor, subject=subject.name).exclude(id__in=[thread.id] if thread else [])
    return LongTerm(
        threads=list(with_openings(actor, past.order_by("-last_message_at"))[:_GLIMPSE]),
        summary_groups=summary.groups_of(actor, thread) if thread else [],
        episodes=cards_for(actor, list(records.filter(is_episode)[:_GLIMPSE])),
        facts=cards_for(actor, list(records.exclude(is_episode)[:_FACTS])),
    )
