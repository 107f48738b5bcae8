"""Deleting checkpoints that are no longer wanted. The transcript and the memory stay."""

from collections.abc import Collection
from datetime import datetime
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet, Window
from django.db.models.functions import RowNumber

from agents.access import audit, locks
from agents.access.actor import Actor
from agents.access.roles import Right
from agents.checkpoints import deltas, waiting
from agents.checkpoints.models import Checkpoint, Write, run_key
from agents.checkpoints.packing import pack
from agents.checkpoints.shelf import Shelf
from agents.threads import archived
from agents.threads.models import Thread
from agents.threads.reading import list_threads


@transaction.atomic
def prune(actor: Actor, *, threads: Collection[str], keep: int = 1) -> int:
    """Keep the latest `keep` of each namespace. Gives the number deleted."""
    deleted = 0
    for thread in _locked(actor, list_threads(actor).filter(name__in=threads)):
        newest_first = [F("position").desc(), F("name").desc()]
        rank = Window(RowNumber(), partition_by="namespace", order_by=newest_first)
        rows = Checkpoint.objects.filter(thread=thread).annotate(rank=rank).filter(rank__gt=keep)
        deleted += delete(actor, thread, set(rows.values_list("id", flat=True)))
    return deleted


@transaction.atomic
def delete_runs(actor: Actor, *, run_ids: Collection[str]) -> int:
    actor.require(Right.CONVERSE)
    rows = Checkpoint.objects.filter(run_id__in=run_ids).exclude(run_id="")
    archived.restore_holding(actor, [run_key(run_id) for run_id in run_ids])
    return sum(
        delete(actor, thread, set(rows.filter(thread=thread).values_list("id", flat=True)))
        for thread in _locked(actor, list_threads(actor).filter(id__in=rows.values("thread_id")))
    )


def spare() -> QuerySet[Checkpoint]:
    """Those that an agent can go on without, and that hold no question which waits."""
    beside = Checkpoint.objects.filter(thread=OuterRef("thread"), namespace=OuterRef("namespace"))
    onward = beside.filter(position__gte=OuterRef("position"))
    later = onward.filter(Q(position__gt=OuterRef("position")) | Q(name__gt=OuterRef("name")))
    # An edit takes over a wait, while the question stays with the checkpoint before it.
    edits = onward.filter(parent_name=OuterRef("name"), inherits_wait=True)
    return Checkpoint.objects.filter(Exists(later), Q(thread__waiting_since=None) | ~Exists(edits))


def expire(actor: Actor, thread: Thread, *, before: datetime, at_most: int | None = None) -> int:
    """Delete a locked thread's spare checkpoints from before then, oldest first."""
    old = spare().filter(thread=thread, created_at__lt=before).order_by("position")
    doomed = set(old.values_list("id", flat=True)[:at_most])
    return delete(actor, thread, doomed) if doomed else 0


def _locked(actor: Actor, threads: QuerySet[Thread]) -> list[Thread]:
    actor.require(Right.CONVERSE)
    locks.join_writers(actor.workspace_id)
    locked = list(threads.select_for_update(no_key=True, of=["self"]))
    archived.restore(actor, locked)
    return locked


def delete(actor: Actor, thread: Thread, doomed: set[UUID]) -> int:
    """Delete these checkpoints of a locked thread."""
    shelf = Shelf(thread.id)
    checkpoints, writes = (
        Checkpoint.objects.filter(thread=thread),
        Write.objects.filter(thread=thread),
    )
    kept = list(checkpoints.exclude(id__in=doomed))
    orphans = [row for row in kept if row.parent_id in doomed]
    for row, state in [(row, deltas.self_contained(shelf, row)) for row in orphans]:
        row.state, row.packed_state = state, pack(state)
        row.save(update_fields=["packed_state"])
    shelf.store([row.state for row in orphans])
    checkpoints.filter(id__in=doomed).delete()
    # Writes with no checkpoint may be those of a step that is being saved right now.
    (writes.filter(checkpoint_id__in=doomed) if kept else writes).delete()
    shelf.drop_all_but([row.state for row in kept] + [write.value for write in writes])
    if thread.was_interrupted:
        waiting.refresh(thread)
    if doomed:
        audit.log(actor, "thread.prune", thread.id, thread.subject_id)
    return len(doomed)
