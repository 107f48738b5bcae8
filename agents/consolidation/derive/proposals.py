"""Each idea is put to a person once, whatever they make of it."""

from collections.abc import Collection
from uuid import UUID

from django.db.models import QuerySet

from agents.access.actor import Actor
from agents.access.models import Subject
from agents.consolidation.models import Proposal
from agents.core.ids import keyed_hash
from agents.memory.models import Record


def idea_of(workspace_id: UUID, scope: str, gist: object) -> UUID:
    return keyed_hash("idea", workspace_id, scope, gist)


def made(subject_id: UUID | None, ideas: Collection[UUID]) -> QuerySet[Proposal]:
    """Ask under the subject's `locks.lock_memory`."""
    return Proposal.objects.filter(subject=subject_id, idea__in=ideas)


def note(record: Record, ideas: Collection[UUID]) -> None:
    Proposal.objects.bulk_create(
        Proposal(
            workspace_id=record.workspace_id,
            subject_id=record.subject_id,
            idea=idea,
            record_id=record.id,
        )
        for idea in ideas
    )


def follow_merge(actor: Actor, source: Subject, target: Subject) -> None:
    Proposal.objects.filter(subject=source).update(subject=target)
