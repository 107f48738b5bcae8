"""API keys. Only a hash is stored, so a key is shown once."""

from dataclasses import dataclass
from datetime import timedelta
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from agents.access import audit, links, locks
from agents.access.actor import Actor, Party
from agents.access.models import Key
from agents.access.roles import KEY_ROLES, ActorType, Right, Role
from agents.access.secrets import hash_secret, new_secret
from agents.access.subjects import subject_to_write
from agents.core import logs, prepared
from agents.core.errors import Invalid, NotFound

_PREFIX = "ma_"
_LAST_USED_PRECISION = timedelta(minutes=1)


@dataclass(frozen=True)
class NewKey:
    key: Key
    secret: str


@transaction.atomic
def create_key(
    actor: Actor,
    *,
    role: str,
    name: str = "",
    subject: str | None = None,
    may_issue_review_links: bool = False,
) -> NewKey:
    actor.require(Right.ADMINISTER)
    if role not in KEY_ROLES:
        raise Invalid(f"A key's role is one of: {', '.join(KEY_ROLES)}.", field="role")
    if subject is not None and role != Role.AGENT:
        raise Invalid(_("Only an agent's key can be bound to a subject."), field="subject_id")
    if may_issue_review_links and role == Role.READER:
        detail = _("A reader's key can't issue review links: their holders may change memory.")
        raise Invalid(detail, field="may_issue_review_links")
    locks.join_writers(actor.workspace_id)
    secret = _PREFIX + new_secret()
    key = Key.objects.create(
        workspace_id=actor.workspace_id,
        name=name,
        role=role,
        subject=subject_to_write(actor, subject),
        may_issue_review_links=may_issue_review_links,
        secret_hash=hash_secret(secret),
        hint=secret[: len(_PREFIX) + 6],
    )
    audit.log(actor, "key.create", key.id, key.subject_id)
    return NewKey(key, secret)


@transaction.atomic
def revoke_key(actor: Actor, key_id: UUID) -> Key:
    """The key stops working at once, and so do the links that it issued."""
    key = list_keys(actor).select_for_update(of=["self"]).filter(id=key_id).first()
    if key is None:
        raise NotFound
    if key.revoked_at is None:
        key.revoked_at = timezone.now()
        key.save(update_fields=["revoked_at"])
        links.revoke_issued_by(actor.workspace_id, key.id)
        audit.log(actor, "key.revoke", key.id, key.subject_id)
    return key


def list_keys(actor: Actor) -> QuerySet[Key]:
    actor.require(Right.ADMINISTER)
    return actor.narrow(Key.objects.select_related("subject")).order_by("-id")


def find_key(secret: str) -> Key | None:
    statement = f"""
        SELECT {prepared.columns(Key, "k")}
        FROM access_key k JOIN access_workspace w ON w.id = k.workspace_id
        WHERE k.secret_hash = %s AND w.erasure_id IS NULL
    """
    rows = prepared.run(statement, [hash_secret(secret)])
    return prepared.instance(Key, rows[0]) if rows else None


def use_key(key: Key) -> Actor:
    logs.note(workspace_id=key.workspace_id, key_id=key.id)
    now = timezone.now()
    if key.last_used_at is None or key.last_used_at < now - _LAST_USED_PRECISION:
        Key.objects.filter(id=key.id).update(last_used_at=now)
    return Actor(
        workspace_id=key.workspace_id,
        role=key.role,
        party=Party(ActorType.KEY, key.id),
        subject_id=key.subject_id,
        may_issue_review_links=key.may_issue_review_links,
    )
