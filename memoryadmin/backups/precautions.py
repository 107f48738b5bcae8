"""A restore turns the clock back for the database alone. What was open then may have been used."""

from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from uuid import UUID

from django.contrib.sessions.models import Session
from django.db import ProgrammingError, transaction
from django.utils import timezone

from agents.access import audit
from agents.access.actor import Actor
from agents.access.models import Key, Link, Workspace
from agents.erasure.models import Erasure
from agents.execution.models import Operation
from agents.execution.operations import restored
from agents.execution.vocabulary import UNRESOLVED
from agents.integrations.models import Delivery


@dataclass(frozen=True)
class Later:
    """What the replaced database knew of the time after the backup."""

    operations: int = 0
    erasures: list[tuple[str, UUID]] = field(default_factory=list)  # types and ids of targets
    revoked_keys: dict[UUID, datetime] = field(default_factory=dict)


@dataclass(frozen=True)
class Taken:
    keys_revoked: int
    links_revoked: int
    permits_spent: int
    operations_unresolved: int
    deliveries_waiting: int


def look_past(moment: datetime) -> Later:
    """Finds nothing in a database that has no tables yet."""
    with suppress(ProgrammingError), transaction.atomic():
        erasures = Erasure.objects.filter(created_at__gt=moment).order_by("id")
        revoked = Key.objects.exclude(revoked_at=None)
        return Later(
            Operation.with_hidden.filter(created_at__gt=moment).count(),
            list(erasures.values_list("target_type", "target_id")),
            dict(revoked.values_list("id", "revoked_at")),  # type: ignore[arg-type]
        )
    return Later()


def take(later: Later) -> Taken:
    now = timezone.now()
    for workspace in Workspace.objects.filter(host_id=None):
        audit.log(Actor.command_line(workspace.id), restored.ACTION, workspace.id)
    revived = list(Key.objects.filter(id__in=later.revoked_keys, revoked_at=None))
    for key in revived:
        key.revoked_at = later.revoked_keys[key.id]
        key.save(update_fields=["revoked_at"])
    # Whoever signed out since, or was thrown out by a new password, would be back in.
    Session.objects.all().delete()
    unused = Link.objects.filter(used_at=None, revoked_at=None, expires_at__gt=now)
    return Taken(
        keys_revoked=len(revived),
        links_revoked=unused.update(revoked_at=now),
        permits_spent=restored.spend_permits(),
        operations_unresolved=Operation.objects.filter(outcome__in=UNRESOLVED).count(),
        deliveries_waiting=Delivery.objects.exclude(next_try_at=None).count(),
    )
