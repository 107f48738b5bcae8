"""A task's journal, its statuses and its scratchpad, in words."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import zip_longest
from typing import Any

from babel.dates import format_timedelta
from django.db.models import QuerySet
from django.utils.text import Truncator, capfirst
from django.utils.translation import get_language, gettext_lazy
from django.utils.translation import gettext as _

from agents.access.actor import Actor
from agents.access.audit import party_names
from agents.dashboard.words import party_label, readable
from agents.execution.models import Operation, Task, TaskEvent
from agents.execution.tasks.state import EMPTY_SCRATCHPAD, NEEDS_PERSON, PAD
from agents.execution.vocabulary import Outcome, TaskAct, TaskStatus, WaitsFor

_CHANGES_SHOWN = 5
_STATUSES_SHOWN = 8
_DETAILS_SHOWN = 8
_ENTRIES_SHOWN = 20
_VALUE_CHARS = 300

_FIELDS = {
    "goal": gettext_lazy("Goal"),
    "goal_ref": gettext_lazy("Source of the goal"),
    "phase": gettext_lazy("Phase"),
    "next_action": gettext_lazy("Next action"),
    "owner": gettext_lazy("Owner"),
    "run_id": gettext_lazy("Run"),
    "schema_version": gettext_lazy("Schema version"),
    "question": gettext_lazy("Question"),
    "answer": gettext_lazy("Answer"),
    "artifact_refs": gettext_lazy("Artifacts"),
    "external_refs": gettext_lazy("External objects"),
    f"{PAD}step_count": gettext_lazy("Steps taken"),
    f"{PAD}results": gettext_lazy("Results so far"),
    f"{PAD}finished_subtasks": gettext_lazy("Finished subtasks"),
    NEEDS_PERSON: gettext_lazy("Needs a person"),
}
_BECAME = {
    TaskStatus.RUNNING.value: gettext_lazy("The task is running."),
    TaskStatus.COMPLETED.value: gettext_lazy("The task was reported as completed."),
    TaskStatus.FAILED.value: gettext_lazy("The task failed."),
    TaskStatus.CANCELLED.value: gettext_lazy("The task was cancelled."),
    WaitsFor.PERSON.value: gettext_lazy("The task waits for a person."),
    WaitsFor.OPERATION.value: gettext_lazy("The task waits until an operation is settled."),
    WaitsFor.OTHER.value: gettext_lazy("The task is paused."),
}
_OUTCOMES = {
    Outcome.PENDING.value: gettext_lazy("An operation began."),
    Outcome.SUCCEEDED.value: gettext_lazy("An operation took effect."),
    Outcome.FAILED.value: gettext_lazy("An operation had no effect."),
    Outcome.UNKNOWN.value: gettext_lazy("An operation's outcome is unknown."),
    Outcome.CONFLICT.value: gettext_lazy("The evidence about an operation disagrees."),
    "": gettext_lazy("An operation was erased."),
}


@dataclass(frozen=True)
class Entry:
    at: datetime
    who: str
    sentence: str
    details: list[tuple[str, str]]
    reason: str
    operation: Operation | None


@dataclass(frozen=True)
class Period:
    status: str
    label: str
    since: datetime
    lasted: str  # empty for the last


def newest_first(task: Task) -> QuerySet[TaskEvent]:
    events = task.events.select_related("operation")
    return events.defer("operation__arguments", "operation__receipt").order_by("-number")


def entries(viewer: Actor, events: Sequence[TaskEvent]) -> list[Entry]:
    names = party_names(event.actor_id for event in events)
    return [
        Entry(
            at=event.at,
            who=party_label(viewer, event.actor_type, event.actor_id, names),
            sentence=_sentence(event),
            details=list(_details(event))[:_DETAILS_SHOWN],
            reason=event.reason,
            operation=op if (op := event.operation) and not op.erasure_id else None,
        )
        for event in events
    ]


def changes_since(viewer: Actor, task: Task, state_version: int) -> list[Entry]:
    events = newest_first(task).filter(state_version__gt=state_version)
    return entries(viewer, list(events[:_CHANGES_SHOWN]))


def periods(task: Task) -> list[Period]:
    """The latest statuses, oldest first."""
    changes = task.events.exclude(act=TaskAct.UPDATED).filter(assigned__contains='"status": ')
    starts: list[tuple[str, datetime]] = []
    for event in reversed(changes.order_by("-number")[:_STATUSES_SHOWN]):
        if not starts or starts[-1][0] != event.assigned["status"]:
            starts.append((event.assigned["status"], event.at))
    return [
        Period(
            status,
            str(TaskStatus(status).label),
            since,
            format_timedelta(following[1] - since, locale=get_language()) if following else "",
        )
        for (status, since), following in zip_longest(starts, starts[1:])
    ]


def own_entries(task: Task) -> list[tuple[str, str]]:
    """What the agent added to the scratchpad's standard entries."""
    names = [name for name in task.scratchpad if name not in EMPTY_SCRATCHPAD][:_ENTRIES_SHOWN]
    return [(_label(PAD + name), _text(task.scratchpad[name])) for name in names]


def _sentence(event: TaskEvent) -> str:
    status = event.assigned.get("waits_for") or event.assigned.get("status")
    became = str(_BECAME.get(status, ""))
    if event.act == TaskAct.CREATED:
        return _("The task was created.") + f" {became}"
    if event.act == TaskAct.ANSWERED:
        return _("The task got its answer.") + f" {became}"
    if event.act == TaskAct.OPERATION:
        return f"{_OUTCOMES[event.outcome]} {became}"
    if not event.assigned and list(event.merged) == ["artifact_refs"]:
        return _("An artifact was added.")
    return became or _("The task was updated.")


def _details(event: TaskEvent) -> Iterator[tuple[str, str]]:
    is_update = event.act == TaskAct.UPDATED
    for path, value in event.assigned.items():
        is_news = is_update or (value and path not in ("schema_version", NEEDS_PERSON))
        if is_news and (path in _FIELDS or path.startswith(PAD)):
            yield _label(path), _text(len(value) if path.endswith("_refs") else value)
    for path, value in event.merged.items():
        if path != "artifact_refs" or event.assigned or len(event.merged) > 1:
            text = _text(len(value) if path == "artifact_refs" else value)
            yield _label(path), text if text.startswith("-") else f"+ {text}"


def _label(path: str) -> str:
    return str(_FIELDS.get(path) or capfirst(_text(path.removeprefix(PAD).replace("_", " "))))


def _text(value: Any) -> str:
    return Truncator(readable(value)[: 2 * _VALUE_CHARS]).chars(_VALUE_CHARS)
