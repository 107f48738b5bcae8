"""Workspaces, and what a person is in each."""

from collections.abc import Iterable
from typing import TypedDict, Unpack
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from agents.access import audit
from agents.access.actor import Actor, Party
from agents.access.models import Membership, User, Workspace
from agents.access.roles import ActorType, Right, Role
from agents.core import limits
from agents.core.errors import Conflict, Forbidden, Invalid, WorkspaceErased
from agents.core.ids import new_id


class Settings(TypedDict, total=False):
    needs_approval: list[str]  # New records with these kinds of evidence wait for a person.
    context_days: int
    checkpoint_days: int | None
    archive_after_days: int | None


def ensure_workspace(name: str) -> Workspace:
    """The workspace of that name, created if new. For the command line."""
    if not 0 < len(name.strip()) <= limits.LABEL_CHARS:
        detail = _("A workspace's name has 1 to %(limit)d characters.")
        raise Invalid(detail % {"limit": limits.LABEL_CHARS}, field="name")
    return Workspace.objects.get_or_create(name=name.strip())[0]


def create_workspace(user: User, *, name: str) -> Workspace:
    require_owner(user)
    if Workspace.objects.filter(name=name).exists():
        raise Conflict(_("A workspace with this name exists."), field="name")
    return ensure_workspace(name)


def open_scratch(host_id: UUID, *, needs_approval: list[str]) -> Workspace:
    """Whoever opens one does its jobs, and removes it with `erasure.purge.remove_scratch`."""
    id = new_id()
    return Workspace.objects.create(
        id=id, name=str(id), host_id=host_id, needs_approval=needs_approval
    )


def tenants() -> QuerySet[Workspace]:
    """All but the scratch workspaces."""
    return Workspace.objects.filter(host_id=None).order_by("id")


def payer_of(workspace_id: UUID) -> UUID:
    hosts = Workspace.with_hidden.filter(id=workspace_id).values_list("host_id", flat=True)
    return hosts.first() or workspace_id


def require_owner(user: User) -> None:
    if not user.is_owner:
        raise Forbidden(_("Only the installation's owner may do this."))


def workspaces_of(user: User) -> QuerySet[Workspace]:
    workspaces, joined = tenants(), user.memberships.values("workspace_id")
    return workspaces if user.is_owner else workspaces.filter(id__in=joined)


def delete_stranded(user_ids: Iterable[UUID]) -> None:
    """An account goes with its last workspace, unless it is the owner's."""
    User.objects.filter(id__in=user_ids, memberships=None, is_owner=False).delete()


def actor_for(user: User, workspace_id: UUID) -> Actor | None:
    party = Party(ActorType.PERSON, user.id)
    if user.is_owner:
        return Actor(workspace_id=workspace_id, role=Role.ADMIN, party=party)
    membership = Membership.objects.filter(user=user, workspace_id=workspace_id).first()
    if membership is None:
        return None
    return Actor(
        workspace_id=workspace_id,
        role=membership.role,
        party=party,
        subject_id=membership.subject_id,
    )


def get_workspace(actor: Actor) -> Workspace:
    if workspace := Workspace.objects.filter(id=actor.workspace_id).first():
        return workspace
    raise WorkspaceErased


@transaction.atomic
def configure(actor: Actor, **changes: Unpack[Settings]) -> Workspace:
    """A setting that is left out stays. Nothing is deleted here: the schedule does that."""
    actor.require(Right.ADMINISTER)
    if changes:
        Workspace.objects.filter(id=actor.workspace_id).update(**changes)
        audit.log(actor, "workspace.configure", actor.workspace_id)
    return get_workspace(actor)


def require_approval(actor: Actor, *, evidence_kinds: list[str]) -> Workspace:
    return configure(actor, needs_approval=evidence_kinds)
