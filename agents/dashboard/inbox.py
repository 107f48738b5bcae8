"""Everything that waits for a person, as one queue."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from operator import itemgetter
from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.utils.translation import gettext_lazy as _

from agents.access.actor import Actor
from agents.access.roles import Right
from agents.dashboard.cards import Card, DisputeCard, cards_for, dispute_cards
from agents.dashboard.checkpoints.guarded import paused_on_operations
from agents.dashboard.checkpoints.waits import Wait, waits_of
from agents.dashboard.consolidation.failures import FailedJob, failed_jobs
from agents.dashboard.counting import capped_count, capped_counts
from agents.dashboard.operations.cases import Case, cases_for
from agents.execution.models import Task
from agents.execution.operations.reading import list_operations
from agents.execution.tasks.reading import list_tasks
from agents.jobs.models import Status
from agents.jobs.queue import list_jobs
from agents.memory import ageing, reading
from agents.memory.disputes import list_disputes
from agents.threads.models import Thread
from agents.threads.reading import list_threads

Content = DisputeCard | Card | FailedJob | Wait | Case | Task

SHOWN = 30
BADGE_CAP = 100  # The sidebar of every page counts this far, and then says "99+".
LABELS = {
    "operations": _("Operations"),
    "tasks": _("Tasks"),
    "threads": _("Waiting threads"),
    "disputes": _("Disputes"),
    "proposals": _("Proposals"),
    "due": _("May be out of date"),
    "jobs": _("Failed jobs"),
}
SINCE = {  # the column that tells since when a row has waited
    "operations": "asked_at",
    "tasks": "asked_at",
    "threads": "waiting_since",
    "disputes": "opened_at",
    "proposals": "recorded_at",
    "due": "due_at",
    "jobs": "finished_at",
}


@dataclass(frozen=True)
class Item:
    queue: str
    id: UUID
    since: datetime
    content: Content


def queues(actor: Actor) -> dict[str, QuerySet[Any]]:
    """`head_of` gives each oldest first."""
    found = _candidates(actor)
    if "threads" in found:
        found["threads"] = _asking(actor, found["threads"])
    return found


def badge_count(actor: Actor) -> int:
    """Waiting threads are read only if they can change the number."""
    found = _candidates(actor)
    counts = capped_counts(found, BADGE_CAP)
    if counts.pop("threads", 0) and sum(counts.values()) < BADGE_CAP:
        counts["threads"] = capped_count(_asking(actor, found["threads"]))
    return min(sum(counts.values()), BADGE_CAP)


def _asking(actor: Actor, waiting: QuerySet[Thread]) -> QuerySet[Thread]:
    return waiting.exclude(id__in=paused_on_operations(actor, waiting))


def _candidates(actor: Actor) -> dict[str, QuerySet[Any]]:
    found: dict[str, QuerySet[Any]] = {}
    if actor.may(Right.INSPECT):
        found["operations"] = list_operations(actor, needs_person=True).order_by("asked_at")
        found["tasks"] = list_tasks(actor, needs_person=True).order_by("asked_at")
        waiting = list_threads(actor, waiting=True).filter(is_set_aside=False)
        found["threads"] = waiting.order_by("waiting_since")
    found |= {
        "disputes": list_disputes(actor),
        "proposals": reading.proposals(actor).order_by("recorded_at"),
        "due": reading.due_for_review(actor),
    }
    if actor.may(Right.OVERSEE):
        found["jobs"] = list_jobs(actor, status=Status.FAILED).order_by("finished_at")
    return found


def head_of(queue: str, rows: QuerySet[Any]) -> QuerySet[Any]:
    """To take the first few from."""
    return ageing.longest_due(rows) if queue == "due" else rows


def oldest_items(actor: Actor, found: dict[str, QuerySet[Any]], only: str = "") -> list[Item]:
    """The rows are chosen first, since making an item of each is what takes time."""
    heads = [
        (getattr(row, SINCE[queue]), queue, row)
        for queue, rows in found.items()
        if only in ("", queue)
        for row in head_of(queue, rows)[:SHOWN]
    ]
    chosen = sorted(heads, key=itemgetter(0))[:SHOWN]
    contents = {
        queue: _contents(actor, queue, [row for _since, its, row in chosen if its == queue])
        for queue in {queue for _since, queue, _row in chosen}
    }
    return [
        Item(queue, row.id, since, contents[queue][row.id])
        for since, queue, row in chosen
        if row.id in contents[queue]
    ]


def _contents(actor: Actor, queue: str, rows: list[Any]) -> Mapping[UUID, Content]:
    if queue == "disputes":
        return {card.dispute.id: card for card in dispute_cards(actor, rows)}
    if queue == "operations":
        return {case.operation.id: case for case in cases_for(actor, rows, in_brief=True)}
    if queue == "tasks":
        return {task.id: task for task in rows}
    if queue == "threads":
        return {wait.thread.id: wait for wait in waits_of(actor, rows)}
    if queue == "jobs":
        return {failed.job.id: failed for failed in failed_jobs(actor, rows)}
    return {card.record.id: card for card in cards_for(actor, rows)}
