"""The checkpoints that an actor may see. A member sees none."""

from collections.abc import Mapping
from typing import Any, NamedTuple
from uuid import UUID

from django.db.models import JSONField, QuerySet, Value
from django.db.models.expressions import CombinedExpression, F
from django.db.models.functions import Coalesce
from django.db.models.lookups import Exact

from agents.access.actor import Actor
from agents.access.roles import Right
from agents.checkpoints import order, sql
from agents.checkpoints.models import Checkpoint, Write, checkpoint_id, run_key
from agents.core.errors import NotFound
from agents.threads import archived
from agents.threads.models import Thread
from agents.threads.reading import list_threads
from agents.threads.writing import subject_differs

PAYLOAD = ("packed_state", "packed_frame")


class Reading(NamedTuple):
    thread: Thread
    latest: str
    checkpoint: Checkpoint | None
    writes: list[Write]


def list_checkpoints(
    actor: Actor,
    *,
    thread: str | None = None,
    namespace: str | None = None,
    name: str | None = None,
    run_id: str | None = None,
    before: str | None = None,
    metadata: Mapping[str, Any] | None = None,
) -> QuerySet[Checkpoint]:
    """Newest first. Those in archives are left out, unless their thread or run is named."""
    actor.require(Right.INSPECT)
    threads = list_threads(actor, thread=thread)
    if thread is not None:
        archived.restore(actor, threads)
    elif run_id:
        archived.restore_holding(actor, [run_key(run_id)])
    # By the thread's own id where there is one, so that PostgreSQL reads its index in order.
    rows = Checkpoint.objects.filter(thread__in=threads if thread is None else list(threads))
    wanted = {"namespace": namespace, "name": name, "run_id": run_id}
    narrowed = rows.filter(**{key: value for key, value in wanted.items() if value is not None})
    if before is not None:
        named = rows.filter(name=before).values_list("position", flat=True)
        position = (thread is not None and named.first()) or order.position_in(before)
        narrowed = narrowed.filter(position__lt=position or named.first() or 0)
    for key, value in (metadata or {}).items():
        narrowed = narrowed.filter(_has(key, value))
    return narrowed.select_related("thread__subject").order_by("-position", "-name", "-id")


def get_checkpoint(actor: Actor, id: UUID) -> Checkpoint:
    found = list_checkpoints(actor).filter(id=id)
    if checkpoint := found.first():
        archived.restore(actor, [checkpoint.thread])  # It may be about to move.
        return checkpoint
    archived.restore_holding(actor, [id])
    if checkpoint := found.first():
        return checkpoint
    raise NotFound


def thread_name_of(actor: Actor, id: UUID) -> str:
    return get_checkpoint(actor, id).thread.name


def find_thread(actor: Actor, name: str, subject: str | None = None) -> Thread | None:
    if thread := _permitted(actor, sql.find_thread(actor, name), subject):
        archived.restore(actor, [thread])
    return thread


def find_with_writes(
    actor: Actor, *, thread: str, namespace: str, name: str | None, subject: str | None
) -> Reading | None:
    """The checkpoint named, or else the latest. A turn begins here, mostly with one statement."""
    found, latest, has_writes = sql.find_with_latest(actor, thread, namespace)
    if (owner := _permitted(actor, found, subject)) is None:
        return None
    if archived.restore(actor, [owner]):
        latest, has_writes = find_checkpoint(owner, namespace)[0], True
    checkpoint = latest
    if latest and name not in (None, latest.name):
        checkpoint, has_writes = find_checkpoint(owner, namespace, name)[0], True
    if checkpoint:
        checkpoint.thread = owner
    writes = sql.writes_of(owner.id, [checkpoint.id]) if checkpoint and has_writes else []
    return Reading(owner, latest.name if latest else "", checkpoint, writes)


def _permitted(actor: Actor, found: sql.Found | None, subject: str | None) -> Thread | None:
    """A run for another subject is stopped here, before its model reads the conversation."""
    actor.require(Right.INSPECT)
    if found is None or not found.is_open_to(actor):
        return None
    if not found.fits(subject):
        raise subject_differs()
    return found.thread


def find_checkpoint(
    thread: Thread, namespace: str, name: str | None = None
) -> tuple[Checkpoint | None, Checkpoint | None]:
    """The one named or else the latest, and the latest."""
    ids = [] if name is None else [checkpoint_id(thread.id, namespace, name)]
    rows = sql.latest_and(thread.id, namespace, ids)
    for row in rows:
        row.thread = thread
    return next((row for row in rows if name in (None, row.name)), None), next(iter(rows), None)


def latest_checkpoint(actor: Actor, *, thread: str, namespace: str = "") -> Checkpoint:
    found = find_thread(actor, thread)
    if found and (latest := find_checkpoint(found, namespace)[0]):
        return latest
    raise NotFound(field="thread_id")


def _has(key: str, value: Any) -> Exact[Any]:
    """As `metadata.get(key) == value`. A lookup by keyword would read "0" or "a__b" as a path."""
    null = Value(None, JSONField())
    held = CombinedExpression(F("metadata"), "->", Value(key), output_field=JSONField())
    return Exact(Coalesce(held, null), Value(value, JSONField()))
