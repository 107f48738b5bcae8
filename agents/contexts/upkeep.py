"""Contexts follow their subject and their thread, and are kept for a time."""

from collections import deque
from contextlib import suppress
from datetime import timedelta
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from agents.access import locks, replays
from agents.access.actor import Actor
from agents.access.models import Subject, Workspace
from agents.contexts.models import Context
from agents.core.errors import WorkspaceErased
from agents.threads.models import Thread

_BATCH = 500
_BATCHES = 200


def follow_merge(actor: Actor, source: Subject, target: Subject) -> None:
    Context.with_hidden.filter(subject=source).update(subject=target)


def follow_thread(thread: Thread, previous: UUID | None) -> None:
    """A context that mixes one subject's memory with another's conversation can be neither's."""
    contexts = Context.objects.filter(workspace_id=thread.workspace_id, thread_name=thread.name)
    contexts.filter(subject=None).update(subject=thread.subject)
    if previous and previous != thread.subject_id:
        mixed = contexts.filter(subject_id=previous)
        replays.forget_answers(thread.workspace_id, mixed.values_list("id", flat=True))
        mixed.only("id").delete()


def older_than(workspace_id: UUID, days: int) -> QuerySet[Context]:
    long_ago = timezone.now() - timedelta(days=days)
    return Context.objects.filter(workspace_id=workspace_id, created_at__lt=long_ago)


def delete_old() -> None:
    """Workspaces take turns, so one with a backlog holds up no other."""
    turns = deque(Workspace.objects.values_list("id", flat=True))
    full_batches = 0
    while turns and full_batches < _BATCHES:
        with suppress(WorkspaceErased):
            if _delete_batch(workspace_id := turns.popleft()) == _BATCH:
                turns.append(workspace_id)
                full_batches += 1


@transaction.atomic
def _delete_batch(workspace_id: UUID) -> int:
    locks.join_writers(workspace_id)  # An erasure would meet these rows in another order.
    old = older_than(workspace_id, Workspace.objects.get(id=workspace_id).context_days)
    ids = list(old.values_list("id", flat=True)[:_BATCH])
    old.filter(id__in=ids).only("id").delete()
    return len(ids)
