"""Everything that waits for a person, as one queue."""

from dataclasses import dataclass
from datetime import datetime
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
from agents.dashboard.operations.cases import Case, cases_for
from agents.execution.models import Task
from agents.execution.operations.reading import list_operations
from agents.execution.tasks.reading import list_tasks
from agents.jobs.models import Status
from agents.jobs.queue import list_jobs
from agents.memory import reading
from agents.memory.disputes import list_disputes
from agents.threads.reading import list_threads

SHOWN = 30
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
    content: DisputeCard | Card | FailedJob | Wait | Case | Task


def queues(actor: Actor) -> dict[str, QuerySet[Any]]:
    """Each is ordered oldest first."""
    found: dict[str, QuerySet[Any]] = {}
    if actor.may(Right.INSPECT):
        found["operations"] = list_operations(actor, needs_person=True).order_by("asked_at")
        found["tasks"] = list_tasks(actor, needs_person=True).order_by("asked_at")
        waiting = list_threads(actor, waiting=True).order_by("waiting_since")
        found["threads"] = waiting.exclude(id__in=paused_on_operations(actor, waiting))
    found |= {
        "disputes": list_disputes(actor),
        "proposals": reading.proposals(actor).order_by("recorded_at"),
        "due": reading.due_for_review(actor).order_by("due_at"),
    }
    if actor.may(Right.OVERSEE):
        found["jobs"] = list_jobs(actor, status=Status.FAILED).order_by("finished_at")
    return found


def oldest_items(actor: Actor, found: dict[str, QuerySet[Any]], only: str = "") -> list[Item]:
    items = []
    for queue, rows in found.items():
        if only in ("", queue):
            items += _items(actor, queue, list(rows[:SHOWN]))
    return sorted(items, key=lambda item: item.since)[:SHOWN]


def _items(actor: Actor, queue: str, rows: list[Any]) -> list[Item]:
    if queue == "disputes":
        cards = dispute_cards(actor, rows)
        return [Item(queue, c.dispute.id, c.dispute.opened_at, c) for c in cards]
    if queue == "operations":
        asked = {operation.id: operation.asked_at for operation in rows}
        cases = cases_for(actor, rows, in_brief=True)
        return [Item(queue, c.operation.id, asked[c.operation.id], c) for c in cases]
    if queue == "tasks":
        return [Item(queue, task.id, task.asked_at, task) for task in rows]
    if queue == "threads":
        began = {thread.id: thread.waiting_since for thread in rows}
        return [Item(queue, w.thread.id, began[w.thread.id], w) for w in waits_of(actor, rows)]
    if queue == "jobs":
        ended = {job.id: job.finished_at for job in rows}
        return [Item(queue, f.job.id, ended[f.job.id], f) for f in failed_jobs(actor, rows)]
    since = {row.id: row.due_at if queue == "due" else row.recorded_at for row in rows}
    return [Item(queue, c.record.id, since[c.record.id], c) for c in cards_for(actor, rows)]
