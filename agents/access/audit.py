"""The audit log, and the names behind its ids."""

from collections.abc import Iterable
from datetime import datetime
from uuid import UUID

from django.db.models import QuerySet

from agents.access import locks
from agents.access.actor import Actor
from agents.access.models import AuditEntry, Key, Subject, User
from agents.access.roles import Right
from agents.core.ids import first_id_at

# The Overview keeps tallies of these, so a change needs a migration that deletes those.
GROUPS = {
    "writes": [
        "memory.create",
        "memory.repeat",
        "memory.update",
        "memory.disputed",
        "memory.overruled",
        "thread.append",
    ],
    "corrections": ["memory.correct", "memory.supersede", "memory.retract", "dispute.accepted"],
}


def log(actor: Actor, action: str, target_id: UUID | None, subject_id: UUID | None = None) -> None:
    """Call it inside the transaction of the act, so that both happen or neither."""
    log_each(actor, action, [(target_id, subject_id)])


def log_each(
    actor: Actor, action: str, ids_and_subjects: Iterable[tuple[UUID | None, UUID | None]]
) -> None:
    locks.require_open(actor.workspace_id)  # for the acts that don't join the writers
    AuditEntry.objects.bulk_create(
        AuditEntry(
            workspace_id=actor.workspace_id,
            actor_type=actor.party.type,
            actor_id=actor.party.id,
            issuer_type=actor.issuer.type if actor.issuer else "",
            issuer_id=actor.issuer.id if actor.issuer else None,
            action=action,
            target_id=target_id,
            subject_id=subject_id,
        )
        for target_id, subject_id in ids_and_subjects
    )


def list_entries(
    actor: Actor,
    *,
    action: str = "",
    target_id: UUID | None = None,
    actor_id: UUID | None = None,
    subject: str = "",
    since: datetime | None = None,
    before: datetime | None = None,
) -> QuerySet[AuditEntry]:
    """Newest first. An `action` without a dot is one of `GROUPS`, or a family such as `memory`."""
    actor.require(Right.OVERSEE)
    entries = actor.narrow(AuditEntry.objects.all())
    if since:
        entries = entries.filter(id__gte=first_id_at(since))
    if before:
        entries = entries.filter(id__lt=first_id_at(before))
    if action in GROUPS:
        entries = entries.filter(action__in=GROUPS[action])
    elif "." in action:
        entries = entries.filter(action=action)
    elif action:
        entries = entries.filter(action__startswith=f"{action}.")
    if target_id:
        entries = entries.filter(target_id=target_id)
    if actor_id:
        entries = entries.filter(actor_id=actor_id)
    if subject:
        named = Subject.objects.filter(workspace_id=actor.workspace_id, name=subject)
        entries = entries.filter(subject_id__in=named.values("id"))
    return entries.order_by("-id")


def party_names(ids: Iterable[UUID | None]) -> dict[UUID, str]:
    """Today's names of the people and keys among `ids`."""
    wanted = set(filter(None, ids))
    users = {user.id: user.label for user in User.objects.filter(id__in=wanted)}
    return users | {key.id: key.label for key in Key.objects.filter(id__in=wanted)}
