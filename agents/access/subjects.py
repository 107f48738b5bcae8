"""Finding, creating and merging subjects."""

from collections.abc import Callable
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from agents.access import audit, locks
from agents.access.actor import Actor
from agents.access.models import Key, Link, Membership, Subject
from agents.access.roles import Right
from agents.access.workspaces import delete_stranded
from agents.core import limits, prepared
from agents.core.errors import Forbidden, Invalid, NotFound

# Each app that holds a subject's data adds a function that moves it: (actor, source, target).
on_merge: list[Callable[[Actor, Subject, Subject], None]] = []

_NAMED = f"""
    SELECT {prepared.columns(Subject, "s")} FROM access_subject s
    WHERE workspace_id = %s AND name = %s::text AND erasure_id IS NULL
"""


def list_subjects(actor: Actor) -> QuerySet[Subject]:
    return actor.narrow(Subject.objects.all(), subject="id").order_by("-id")


def get_subject(actor: Actor, subject_id: UUID) -> Subject:
    if subject := list_subjects(actor).filter(id=subject_id).first():
        return subject
    raise NotFound


def find_subject(actor: Actor, name: str | None) -> Subject | None:
    """The subject to read about: the one named or else the actor's own, if the actor may see it."""
    if name is None:
        return list_subjects(actor).first() if actor.subject_id else None
    rows = prepared.run(_NAMED, [actor.workspace_id, name])
    found = prepared.instance(Subject, rows[0]) if rows else None
    return found if found and actor.subject_id in (None, found.id) else None


def subject_to_write(actor: Actor, name: str | None) -> Subject | None:
    """The subject to write about, created if new. Call it under `locks.join_writers`."""
    if actor.subject_id:
        own = get_subject(actor, actor.subject_id)
        if name not in (None, own.name):
            raise Forbidden(_("This access is bound to another subject."), field="subject_id")
        return own
    if name is None:
        return None
    if not 0 < len(name) <= limits.NAME_CHARS:
        raise Invalid(f"A name has 1 to {limits.NAME_CHARS} characters.", field="subject_id")
    found = find_subject(actor, name)
    return found or Subject.objects.get_or_create(workspace_id=actor.workspace_id, name=name)[0]


@transaction.atomic
def merge_subject(actor: Actor, subject_id: UUID, *, into: str) -> Subject:
    """Move everything about a subject to another, and remove the first.

    Access that was bound to the first ends: an anonymous visitor's key must not come to open
    an account's memory.
    """
    actor.require(Right.OPERATE)
    locks.exclude_writers(actor.workspace_id)
    source = get_subject(actor, subject_id)
    target = find_subject(actor, into)
    if target is None:
        raise Invalid(_("No subject has this name."), field="into")
    if target == source:
        raise Invalid(_("A subject can't be merged into itself."), field="into")
    for move in on_merge:
        move(actor, source, target)
    end_access(source.id)
    audit.log(actor, "subject.merge", source.id, target.id)
    source.delete()
    return target


def end_access(subject_id: UUID, *, erasure_id: UUID | None = None) -> int:
    """Remove the keys, links and member accounts that are bound to a subject, and count them."""
    keys = Key.objects.filter(subject_id=subject_id)
    keys.filter(revoked_at=None).update(revoked_at=timezone.now(), revoked_by_erasure_id=erasure_id)
    count = keys.update(subject=None, name="")
    count += Link.objects.filter(subject_id=subject_id).delete()[0]
    memberships = Membership.objects.filter(subject_id=subject_id)
    users = list(memberships.values_list("user_id", flat=True))
    count += memberships.delete()[0]
    delete_stranded(users)
    return count
