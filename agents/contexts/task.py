"""The task section: the checked state, and above all what nobody knows the outcome of."""

from dataclasses import dataclass
from uuid import UUID

from django.db.models import Q

from agents.access.actor import Actor
from agents.contexts import fence
from agents.contexts.asking import Place
from agents.contexts.block import Block, Item
from agents.contexts.entries import Entry
from agents.contexts.meter import Meter
from agents.contexts.vocabulary import ItemType, Section
from agents.core import limits
from agents.execution.models import Operation, Task
from agents.execution.tasks import reading
from agents.execution.tasks.state import EMPTY_SCRATCHPAD
from agents.execution.vocabulary import UNRESOLVED

_OPERATION_CHARS = 300
_REFS_SHOWN = 20


@dataclass(frozen=True)
class TaskState:
    required: list[Item]
    details: list[Item]  # given if there is room
    artifact_ids: list[UUID]

    def block(self, meter: Meter, spare: int) -> Block:
        block = Block(fence.TASK, meter)
        for item in self.required:
            block.add(item)
        room = block.tokens + spare
        for item in self.details:
            block.add(item, room)
        block.settle(room, keep=len(self.required))
        return block


def read(actor: Actor, place: Place) -> TaskState:
    if place.task is None:
        return TaskState([], [], [])
    task = reading.get_task(actor, place.task.id)
    # A task with no subject may have acted for several.
    own = task.operations.filter(Q(subject=None) | Q(subject=place.subject))
    most = limits.CONTEXT_OPERATIONS_SHOWN
    unresolved = list(own.filter(outcome__in=UNRESOLVED).order_by("id")[:most])
    settled = own.exclude(outcome__in=UNRESOLVED).order_by("-id")[:most]
    required = [_state(task), *map(_operation, unresolved)]
    if (more := task.operations.filter(outcome__in=UNRESOLVED).count() - len(unresolved)) > 0:
        required.append(Item(fence.line({"more_operations_with_unknown_outcome": more})))
    refs = task.artifact_refs[-_REFS_SHOWN:]
    notes = [
        {"type": "scratchpad", "key": key, "value": fence.brief(value)}
        for key, value in task.scratchpad.items()
        if value != EMPTY_SCRATCHPAD.get(key)
    ]
    notes += [{"type": "artifact", "ref": ref} for ref in refs]
    notes += [{"type": "external_object", **ref} for ref in task.external_refs[-_REFS_SHOWN:]]
    details = [
        *map(_operation, settled),
        *(Item(fence.line(n)) for n in notes[: limits.LIST_ITEMS]),
    ]
    return TaskState(required, details, list(reading.artifact_ids(refs).values()))


def _state(task: Task) -> Item:
    told = ("status", "waits_for", "phase", "goal", "goal_ref", "next_action", "question", "answer")
    fields = {
        "type": "task",
        "id": task.name,
        **{name: getattr(task, name) for name in told},
        "verified": reading.describe([task])[0].verified,
    }
    entry = Entry(section=Section.TASK, type=ItemType.TASK, id=task.id, version=task.state_version)
    return Item(fence.line(fields), entry)


def _operation(operation: Operation) -> Item:
    is_open = operation.outcome in UNRESOLVED
    fields = {
        "type": "operation",
        "id": operation.name,
        "action": operation.action,
        "outcome": operation.outcome,
        "arguments": fence.brief(operation.arguments, _OPERATION_CHARS),
        "receipt": None if is_open else fence.brief(operation.receipt, _OPERATION_CHARS),
        "retry_allowed": operation.retry_allowed or None,
    }
    entry = Entry(
        section=Section.TASK,
        type=ItemType.OPERATION,
        id=operation.id,
        version=operation.version,
        marks=[operation.outcome] * is_open,
    )
    return Item(fence.line(fields), entry)
