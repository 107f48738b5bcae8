"""Copying a thread, with its checkpoints and its transcript."""

from collections.abc import Callable
from itertools import islice
from typing import TypeVar

from django.db import transaction
from django.db.models import Model, QuerySet
from django.utils.translation import gettext as _

from agents.access import audit, locks
from agents.access.actor import Actor
from agents.access.roles import Right
from agents.checkpoints.models import Checkpoint, Piece, Write, checkpoint_id
from agents.core.errors import Conflict, NotFound
from agents.core.ids import new_id
from agents.threads import archived
from agents.threads.models import Message, Thread
from agents.threads.reading import list_threads

M = TypeVar("M", bound=Model)
_BATCH = 500
_INHERITED = (
    *("title", "subject", "scope", "last_position", "last_message_at", "paused"),
    *("waiting_since", "was_interrupted", "redactions"),
)


@transaction.atomic
def copy_thread(actor: Actor, *, thread: str, to: str) -> Thread:
    """The copy has the same subject. Its messages were said once, and feed no memory again."""
    actor.require(Right.CONVERSE)
    locks.join_writers(actor.workspace_id)
    locked = list_threads(actor, thread=thread).select_for_update(no_key=True, of=["self"])
    source = locked.first()
    if source is None:
        raise NotFound(field="thread_id")
    archived.restore(actor, [source])
    target, is_new = Thread.objects.get_or_create(
        workspace_id=actor.workspace_id,
        name=to,
        defaults={name: getattr(source, name) for name in _INHERITED}
        | {"copy_of": source.copy_of or source.id},
    )
    if not is_new:
        detail = _("A thread with this name exists. A copy needs a new name.")
        raise Conflict(detail, field="to_thread_id", code="thread_exists")

    places = Checkpoint.objects.filter(thread=source).values_list("id", "namespace", "name")
    checkpoint_ids = {id: checkpoint_id(target.id, *place) for id, *place in places}
    messages = Message.objects.filter(thread=source)
    message_ids = {id: new_id() for id in messages.values_list("id", flat=True)}
    _copy(
        messages,
        target,
        lambda message: {
            "id": message_ids[message.id],
            "copy_of": message.copy_of or message.id,
            "awaits_consolidation": False,
        },
    )
    _copy(Checkpoint.objects.filter(thread=source), target, lambda c: {"id": checkpoint_ids[c.id]})
    _copy(
        Write.objects.filter(thread=source, checkpoint_id__in=places.values("id")),
        target,
        lambda write: {"checkpoint_id": checkpoint_ids[write.checkpoint_id]},
    )
    _copy(
        Piece.objects.filter(thread=source),
        target,
        lambda piece: {"message_id": piece.message_id and message_ids[piece.message_id]},
    )
    audit.log(actor, "thread.copy", target.id, target.subject_id)
    return target


def _copy(rows: QuerySet[M], target: Thread, changes: Callable[[M], dict[str, object]]) -> None:
    reading = rows.iterator(_BATCH)
    while batch := list(islice(reading, _BATCH)):
        for row in batch:
            for name, value in {**changes(row), "thread": target}.items():
                setattr(row, name, value)
        rows.bulk_create(batch)
