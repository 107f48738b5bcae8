"""Erasing a whole workspace. One mark on its own row closes it, and `purge` then deletes it."""

from uuid import UUID

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils.translation import gettext as _

from agents.access import locks
from agents.access.accounts import FIRST_WORKSPACE
from agents.access.actor import Actor, Party
from agents.access.models import Key, Link, Membership, User, Workspace
from agents.access.roles import ActorType, Right, Role
from agents.access.secrets import hash_secret
from agents.access.workspaces import ensure_workspace, get_workspace, require_owner, tenants
from agents.core.errors import Invalid
from agents.core.ids import fingerprint
from agents.erasure.erase import Preview
from agents.erasure.models import Erasure, TargetType
from agents.erasure.purge import JOB
from agents.erasure.registry import HOLDERS
from agents.jobs.models import UNFINISHED, Job
from agents.jobs.queue import enqueue


def preview(actor: Actor, *, name: str | None = None, up_to: int | None = None) -> Preview:
    """It locks nothing, so the counts may have grown by the time of the erasure.

    With `up_to`, no more rows of a kind are counted than that.
    """
    actor.require(Right.ADMINISTER)
    if name is not None:
        _require_named(actor, name)
    return Preview(counts=_totals(actor.workspace_id, up_to), target_type=TargetType.WORKSPACE)


@transaction.atomic
def erase_workspace(actor: Actor, *, name: str) -> Erasure:
    """`name` must be the workspace's own, so that nobody erases the wrong one, or by accident."""
    actor.require(Right.ADMINISTER)
    locks.exclude_writers(actor.workspace_id)
    _require_named(actor, name)
    key = Key.objects.filter(id=actor.party.id).first() if actor.party.id else None
    erasure = Erasure.objects.create(
        workspace=None,
        actor_type=actor.party.type,
        actor_id=actor.party.id,
        key_hash=key.secret_hash if key else "",
        target_type=TargetType.WORKSPACE,
        target_id=actor.workspace_id,
        counts=_totals(actor.workspace_id),
    )
    # Or the last two workspaces, erased at once, would each count on the other to remain.
    locks.lock_names(fingerprint("workspaces"))
    closed = Workspace.objects.filter(id=actor.workspace_id)
    closed.update(erasure_id=erasure.id, name=str(erasure.id))
    if not tenants().exists():
        ensure_workspace(FIRST_WORKSPACE)
    enqueue(actor.workspace_id, JOB, erasure.id)
    return erasure


def list_receipts(user: User) -> QuerySet[Erasure]:
    require_owner(user)
    return Erasure.objects.filter(workspace=None).order_by("-id")


def former_admin(secret: str) -> tuple[Actor, str] | None:
    """The key that asked for a workspace's erasure, and the one path that it may still read."""
    erasure = Erasure.objects.filter(workspace=None, key_hash=hash_secret(secret)).first()
    if erasure is None:
        return None
    party = Party(ActorType.KEY, erasure.actor_id)
    actor = Actor(workspace_id=erasure.target_id, role=Role.READER, party=party)
    return actor, f"/api/v1/erasures/{erasure.id}/"


def resume_failed() -> None:
    """An erased workspace has no Inbox in which someone could retry its job."""
    at_work = Job.objects.filter(target_id=OuterRef("id"), status__in=UNFINISHED)
    for erasure in Erasure.objects.filter(~Exists(at_work), workspace=None, finished_at=None):
        with transaction.atomic():
            enqueue(erasure.target_id, JOB, erasure.id)


def _require_named(actor: Actor, name: str) -> None:
    if get_workspace(actor).name != name:
        raise Invalid(_("This is not the name of this workspace."), field="workspace")


def _totals(workspace_id: UUID, up_to: int | None = None) -> dict[str, int]:
    totals = {
        name: model._default_manager.filter(workspace_id=workspace_id)[:up_to].count()
        for holder in HOLDERS
        for name, model in holder.totals.items()
    }
    for holder in HOLDERS:
        for name, count in holder.packed(workspace_id).items():
            totals[name] += count
    access = (model.objects.filter(workspace_id=workspace_id) for model in (Key, Link, Membership))
    return totals | {"access": sum(rows.count() for rows in access)}
