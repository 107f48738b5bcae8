"""Contexts follow their subject and their thread, and are kept for a time."""

from uuid import UUID

from django.db import transaction
from django.utils import timezone

from agents.access import locks, replays
from agents.access.actor import Actor
from agents.access.models import Subject
from agents.contexts.models import Context
from agents.core import limits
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


def delete_old() -> None:
    old = Context.objects.filter(created_at__lt=timezone.now() - limits.CONTEXT_LIFETIME)
    for _batch in range(_BATCHES):
        if (
            workspace_id := old.values_list("workspace_id", flat=True)
            .order_by("created_at")
            .first()
        ) is None:
            return
        with transaction.atomic():
            locks.join_writers(workspace_id)  # An erasure would meet these rows in another order.
            ids = old.filter(workspace_id=workspace_id).values_list("id", flat=True)[:_BATCH]
            old.filter(id__in=list(ids)).only("id").delete()
