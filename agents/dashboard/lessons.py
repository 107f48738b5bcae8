"""The tasks that a derived record was drawn from, and what verified them."""

from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID

from django.db.models import Q, QuerySet
from django.urls import reverse

from agents.access.actor import Actor
from agents.access.roles import Right
from agents.consolidation.derive.learning import TASK_REF
from agents.consolidation.models import Lesson
from agents.execution.models import Artifact, Operation, Task
from agents.memory.describe import Memory

_TASKS_SHOWN = 5


@dataclass(frozen=True)
class Proof:
    name: str
    is_file: bool
    url: str


@dataclass(frozen=True)
class Backing:
    task: Task
    proofs: list[Proof]


@dataclass(frozen=True)
class Backings:
    count: int
    shown: list[Backing]  # the latest, for those who may read tasks
    refs: set[str]  # the evidence that these stand for


def taught(memories: Sequence[Memory]) -> set[UUID | None]:
    """The records that the server drew from a task. Anyone can write such a reference."""
    ids = [m.record.id for m in memories if any(e.ref.startswith(TASK_REF) for e in m.evidence)]
    return {id for ids in _lessons(ids).values_list("episode_id", "procedure_id") for id in ids}


def backings(actor: Actor, memory: Memory) -> Backings | None:
    if memory.record.id not in taught([memory]):
        return None
    lessons = _lessons([memory.record.id]).order_by("-task_id")
    cited = [row.ref for row in memory.evidence]
    refs = {f"{TASK_REF}{id}" for id in lessons.values_list("task_id", flat=True)[: len(cited)]}
    latest = list(lessons.select_related("task")[:_TASKS_SHOWN])
    proofs = {str(id) for lesson in latest for id in lesson.proofs}
    refs.update(ref for ref in cited if ref.partition(":")[2] in proofs)
    shown = [Backing(one.task, _proofs(one)) for one in latest if actor.may(Right.INSPECT)]
    return Backings(lessons.count(), shown, refs)


def _lessons(record_ids: list[UUID]) -> QuerySet[Lesson]:
    return Lesson.objects.filter(Q(episode_id__in=record_ids) | Q(procedure_id__in=record_ids))


def _proofs(lesson: Lesson) -> list[Proof]:
    operations = Operation.objects.filter(id__in=lesson.proofs).order_by("id")
    files = Artifact.objects.filter(id__in=lesson.proofs).order_by("id")
    return [
        Proof(name, page == "artifact", reverse(page, args=[id]))
        for page, rows in (
            ("operation", operations.values_list("id", "action")),
            ("artifact", files.values_list("id", "name")),
        )
        for id, name in rows
    ]
