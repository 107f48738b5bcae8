"""Which items an actor reaches, and the locks for changing them."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from uuid import UUID

from django.db.models import Q, QuerySet

from agents.access import locks
from agents.access.actor import Actor
from agents.core.ids import fingerprint
from agents.integrations.models import Entry, Item
from agents.memory.models import documents_lock
from agents.memory.vocabulary import Standing


def address_of(namespace: Sequence[str], key: str) -> UUID:
    return fingerprint(namespace, key)


def visible_items(actor: Actor) -> QuerySet[Item]:
    return Item.objects.filter(_reached_by(actor, ""))


def entries_in_force(actor: Actor, now: datetime) -> QuerySet[Entry]:
    """At most one for each item. Dates are judged here, so a time to live needs no worker."""
    return Entry.objects.filter(
        _reached_by(actor, "item__"),
        Q(record__valid_to=None) | Q(record__valid_to__gt=now),
        record__valid_from__lte=now,
        record__standing=Standing.ACCEPTED,
        item__erasure_id=None,
    )


def lock_subjects(actor: Actor, subject_ids: Iterable[UUID | None]) -> None:
    """All at once and in order, or two batches could each wait for the other."""
    for owner in sorted({documents_lock(actor.workspace_id, id) for id in subject_ids}):
        locks.lock_memory(actor.workspace_id, owner)


def _reached_by(actor: Actor, prefix: str) -> Q:
    whose = ("subject_id", actor.subject_id) if actor.subject_id else ("private", False)
    return Q((f"{prefix}workspace_id", actor.workspace_id), (prefix + whose[0], whose[1]))
