"""What is left of erased things: enough to recognise them, and nothing to read.

A *stone* is a tombstone's id: the erased row's own, or a keyed hash from one of the `*_stone`
functions of the app that owned it. To *bury* is to store them, and writers ask `buried_among`.
"""

from collections.abc import Iterable
from uuid import UUID

from django.db.models import Q

from agents.access.actor import Actor
from agents.core import prepared
from agents.core.errors import Erased, NotFound, Refusal
from agents.erasure.models import Tombstone
from agents.erasure.registry import Plan

# Looked up one by one, so that the plan is the same however small the table was at first.
_AMONG = """
    SELECT id FROM unnest((SELECT %s::uuid[])) wanted,
        LATERAL (SELECT id FROM erasure_tombstone WHERE id = wanted OFFSET 0) stone
"""


def bury(plan: Plan, ids_and_subjects: Iterable[tuple[UUID, UUID | None]]) -> None:
    if not plan.is_for_good:
        return
    stones = [
        Tombstone(
            id=id, subject_id=subject_id, workspace_id=plan.actor.workspace_id, erasure_id=plan.id
        )
        for id, subject_id in ids_and_subjects
    ]
    Tombstone.objects.bulk_create(stones, ignore_conflicts=True, batch_size=5_000)


def buried_among(ids: Iterable[UUID]) -> set[UUID]:
    if not (wanted := list(ids)):
        return set()
    return {id for (id,) in prepared.run(_AMONG, [prepared.array(wanted)])}


def why_missing(actor: Actor, id: UUID) -> Refusal:
    """`Erased` for someone who could have seen the thing, and `NotFound` for anyone else."""
    stones = Tombstone.objects.filter(id=id, workspace_id=actor.workspace_id)
    if actor.subject_id:
        stones = stones.filter(Q(subject_id=actor.subject_id) | Q(subject_id=None))
    return Erased() if stones.exists() else NotFound()
