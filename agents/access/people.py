"""Who belongs to a workspace: invitations, roles and removal."""

from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from agents.access import audit, links, locks
from agents.access.accounts import log_own_act, set_password
from agents.access.actor import Actor
from agents.access.models import Link, Membership, Purpose, Subject, User
from agents.access.roles import PERSON_ROLES, Right, Role
from agents.access.subjects import subject_to_write
from agents.access.workspaces import delete_stranded
from agents.core import limits
from agents.core.errors import Conflict, Forbidden, Invalid, NotFound


def list_people(actor: Actor) -> QuerySet[Membership]:
    actor.require(Right.ADMINISTER)
    return actor.narrow(Membership.objects.select_related("user", "subject")).order_by("id")


@transaction.atomic
def invite(actor: Actor, *, email: str, role: str, subject: str | None = None) -> links.NewLink:
    email = email.lower()
    if list_people(actor).filter(user__email=email).exists():
        raise Conflict(_("This person is already in the workspace."), field="email")
    about = _subject_for(actor, role, subject)
    earlier = links.list_live(actor, Purpose.INVITATION).filter(email=email)
    earlier.update(revoked_at=timezone.now())
    return links.issue(
        actor, Purpose.INVITATION, limits.INVITATION_LIFETIME, email=email, role=role, subject=about
    )


@transaction.atomic
def accept_invitation(link: Link, *, user: User | None, name: str = "", password: str = "") -> User:
    """Join as `user`, who has proved to own the invited address's account, or with a new account.

    The link alone never opens an existing account: any workspace's admin can invite any address.
    """
    links.spend(link)
    if user is None:
        user, created = User.objects.get_or_create(email=link.email, defaults={"name": name})
        if not created:
            raise Conflict(_("This address already has an account. Open the link again."))
        set_password(user, password)
    Membership.objects.update_or_create(
        workspace_id=link.workspace_id,
        user=user,
        defaults={"role": link.role, "subject_id": link.subject_id},
    )
    # An admin of one workspace may hold a reset link, which must not come to open a second.
    user.links.filter(used_at=None).update(revoked_at=timezone.now())
    log_own_act(user, "person.join", only_in=link.workspace_id)
    return user


@transaction.atomic
def change_role(
    actor: Actor, membership_id: UUID, *, role: str, subject: str | None = None
) -> Membership:
    membership = _someone_else(actor, membership_id)
    membership.subject = _subject_for(actor, role, subject)
    if role != membership.role:
        links.revoke_issued_by(actor.workspace_id, membership.user_id)
    membership.role = role
    membership.save(update_fields=["role", "subject"])
    audit.log(actor, "person.change_role", membership.user_id, membership.subject_id)
    return membership


@transaction.atomic
def remove_person(actor: Actor, membership_id: UUID) -> None:
    """Their links stop working. An account that belongs to no workspace any more is deleted."""
    membership = _someone_else(actor, membership_id)
    membership.delete()
    links.revoke_issued_by(actor.workspace_id, membership.user_id)
    delete_stranded([membership.user_id])
    audit.log(actor, "person.remove", membership.user_id, membership.subject_id)


@transaction.atomic
def issue_reset_link(actor: Actor, membership_id: UUID) -> links.NewLink:
    """Whoever holds the link takes the account, so the issuer must govern all that it opens."""
    user = get_person(actor, membership_id).user
    if not _governs(actor, user):
        raise Forbidden(
            _("This person is also in other workspaces. Ask the installation's owner for the link.")
        )
    return links.issue(actor, Purpose.RESET, limits.RESET_LINK_LIFETIME, user=user)


def _governs(actor: Actor, user: User) -> bool:
    if User.objects.filter(is_owner=True, id__in=[actor.party.id]).exists():
        return True
    return not (user.is_owner or user.memberships.exclude(workspace=actor.workspace_id).exists())


def get_person(actor: Actor, membership_id: UUID) -> Membership:
    if membership := list_people(actor).filter(id=membership_id).first():
        return membership
    raise NotFound


def _someone_else(actor: Actor, membership_id: UUID) -> Membership:
    membership = get_person(actor, membership_id)
    if membership.user_id == actor.party.id:
        raise Conflict(_("You can't change your own access. Ask another admin."))
    return membership


def _subject_for(actor: Actor, role: str, name: str | None) -> Subject | None:
    if role not in PERSON_ROLES:
        raise Invalid(f"A person's role is one of: {', '.join(PERSON_ROLES)}.", field="role")
    if role == Role.MEMBER and name is None:
        raise Invalid(_("A member needs a subject: whose memory is theirs?"), field="subject_id")
    if role != Role.MEMBER and name is not None:
        raise Invalid(_("Only a member is bound to a subject."), field="subject_id")
    locks.join_writers(actor.workspace_id)
    return subject_to_write(actor, name)
