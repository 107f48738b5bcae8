"""Finds a thread to erase that is not stored, and that only contexts and saved results name.

Asking for a context stores no thread, or it would decide whose thread a later write finds.
"""

from contextlib import suppress
from uuid import UUID

from django.db.models import QuerySet

from agents.access.actor import Actor
from agents.contexts import results
from agents.contexts.models import Context
from agents.core.errors import NotFound
from agents.erasure.models import TargetType
from agents.erasure.registry import Locator, Target
from agents.execution.models import Artifact
from agents.threads import erasing as threads
from agents.threads.models import Thread
from agents.threads.reading import list_threads

_STORED = threads.LOCATORS[TargetType.THREAD]

Rows = tuple[QuerySet[Context], QuerySet[Artifact]]


def rows_of(actor: Actor, id: UUID) -> Rows:
    """All that is kept of the conversation to which this context or saved result belongs."""
    contexts, saved = _held(actor)
    if name := _name_in(actor, id):
        return contexts.filter(thread_name=name), saved.filter(thread_name=name)
    alone = contexts.filter(id=id)
    traces = alone.values_list("traces", flat=True).first() or []
    return alone, saved.filter(id__in=traces, thread_name="")


def _resolve(actor: Actor, *, thread_id: str) -> UUID:
    """A context or a saved result stands for the thread. One with no thread goes by its own id."""
    with suppress(NotFound):
        return _STORED.resolve(actor, thread_id=thread_id)
    contexts, saved = _held(actor)
    found = [contexts.filter(thread_name=thread_id), saved.filter(thread_name=thread_id)]
    with suppress(ValueError):
        found.append(contexts.filter(id=UUID(thread_id), thread_name=""))
    for rows in found:
        if id := rows.values_list("id", flat=True).first():
            return id
    raise NotFound(field="thread_id")


def _locate(actor: Actor, id: UUID) -> Target:
    """The thread is stored just for the erasure, so that tasks and files go as with any other."""
    name = _name_in(actor, id)
    if name is None:
        return _STORED.locate(actor, id)
    if name and (thread := list_threads(actor, thread=name).first()):
        return _STORED.locate(actor, thread.id)
    owners = {
        owner
        for rows in rows_of(actor, id)
        for owner in rows.exclude(subject=None).values_list("subject_id", flat=True).distinct()
    }
    subject_id = owners.pop() if len(owners) == 1 else None
    named = {"workspace_id": actor.workspace_id, "name": name}
    if name and not Thread.objects.filter(**named).exists():  # It may be another subject's.
        Thread.objects.create(id=id, subject_id=subject_id, **named)
    return Target(TargetType.THREAD, id, subject_id)


def _held(actor: Actor) -> Rows:
    saved = Artifact.objects.filter(name__startswith=results.NAME_PREFIX, task=None)
    return actor.narrow(Context.objects.all()), actor.narrow(saved)


def _name_in(actor: Actor, id: UUID) -> str | None:
    for rows in _held(actor):
        for name in rows.filter(id=id).values_list("thread_name", flat=True):
            return str(name)
    return None


LOCATOR = Locator(_resolve, _locate)
