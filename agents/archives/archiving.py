"""Archiving a thread, and restoring it.

A thread is marked first, and a job moves its rows a few seconds later. Readers take no lock. One
who sees the mark restores the thread, which calls the move off, and one who came just before the
mark has those seconds to finish.
"""

from uuid import UUID

from django.db import transaction
from django.db.models import Exists, OuterRef, Q
from django.utils import timezone
from django.utils.translation import gettext as _

from agents.access import audit, locks
from agents.access.actor import Actor
from agents.access.roles import Right
from agents.archives import chunks, moving
from agents.archives.models import Archive, Table
from agents.core import limits
from agents.core.errors import Conflict
from agents.jobs.queue import enqueue
from agents.recall import indexing
from agents.threads.models import Message, Thread
from agents.threads.reading import get_thread

JOB = "retention"
_GRACE_SECONDS = 5

# With no subject nothing is consolidated, and giving a thread one restores it.
AWAITS_CONSOLIDATION = Q(
    Exists(Message.objects.filter(thread=OuterRef("id"), awaits_consolidation=True)),
    subject__isnull=False,
)


@transaction.atomic
def archive_thread(actor: Actor, thread_id: UUID) -> Thread:
    """One that is archived already stays as it is."""
    actor.require(Right.OPERATE)
    thread = lock(actor.workspace_id, get_thread(actor, thread_id).id)
    if thread and not thread.archived_at:
        mark(actor, thread)
    return get_thread(actor, thread_id)


def restore_thread(actor: Actor, thread_id: UUID) -> Thread:
    """Whoever may read a thread may ask, since reading it would do the same."""
    thread = get_thread(actor, thread_id)
    if thread.archived_at:
        restore(actor, thread)
    return thread


def lock(workspace_id: UUID, thread_id: UUID) -> Thread | None:
    """None if it is erased."""
    locks.join_writers(workspace_id)
    return Thread.objects.select_for_update(no_key=True).filter(id=thread_id).first()


def mark(actor: Actor, thread: Thread) -> None:
    """Call it with the thread locked."""
    _check(thread)
    thread.archived_at = timezone.now()
    thread.save(update_fields=["archived_at"])
    enqueue(thread.workspace_id, JOB, thread.id, delay=_GRACE_SECONDS)
    audit.log(actor, "thread.archive", thread.id, thread.subject_id)


@transaction.atomic
def restore(actor: Actor, seen: Thread) -> None:
    """Of several who ask at once, one does it and the others wait for that."""
    thread = lock(seen.workspace_id, seen.id)
    seen.archived_at = None
    if thread is None or thread.archived_at is None:
        return
    if archive := Archive.objects.filter(thread=thread).first():
        moving.unpack(archive)
        indexing.drop_thread(thread)  # `reindex` may have indexed the messages that stayed.
        indexing.index_thread(thread)
    thread.archived_at, thread.restored_at = None, timezone.now()
    thread.save(update_fields=["archived_at", "restored_at"])
    audit.log(actor, "thread.restore", thread.id, thread.subject_id)


def _check(thread: Thread) -> None:
    if thread.waiting_since:
        detail = _("Its agent waits for a person. Archive it once that is answered.")
        raise Conflict(detail, code="thread_busy")
    if Thread.objects.filter(AWAITS_CONSOLIDATION, id=thread.id).exists():
        detail = _("Its latest messages have not been consolidated yet. Try again soon.")
        raise Conflict(detail, code="thread_busy")
    extents = {table: chunks.extent_of(rows) for table, rows in moving.movable(thread).items()}
    if (
        extents[Table.MESSAGES].rows > limits.ARCHIVE_MESSAGES
        or sum(extent.rows for extent in extents.values()) > limits.ARCHIVE_ROWS
        or sum(extent.size for extent in extents.values()) > limits.ARCHIVE_BYTES
    ):
        detail = _(
            "This thread would take too long to restore. An archive holds at most %(messages)d "
            "messages, %(rows)d rows in all, and %(size)d MiB."
        ) % {
            "messages": limits.ARCHIVE_MESSAGES,
            "rows": limits.ARCHIVE_ROWS,
            "size": limits.ARCHIVE_BYTES // 2**20,
        }
        raise Conflict(detail, code="thread_too_large")
