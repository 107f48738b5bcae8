"""Single-use links: issuing, using and revoking them."""

from dataclasses import dataclass
from datetime import timedelta
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from agents.access import audit, locks
from agents.access.actor import Actor, Party
from agents.access.models import Link, Purpose, Subject, User
from agents.access.roles import ActorType, Right, Role
from agents.access.secrets import hash_secret, new_secret
from agents.access.subjects import subject_to_write
from agents.core import limits
from agents.core.errors import Forbidden, NotFound, Refusal


class SpentLink(Refusal):
    status = 410
    code = "spent_link"

    def __init__(self) -> None:
        super().__init__(_("This link has expired or was already used. Ask for a new one."))


@dataclass(frozen=True)
class NewLink:
    link: Link
    url: str


def issue(
    actor: Actor,
    purpose: Purpose,
    lifetime: timedelta,
    *,
    user: User | None = None,
    subject: Subject | None = None,
    email: str = "",
    role: str = "",
) -> NewLink:
    """Store a link. The use case that calls this has checked the actor's rights."""
    secret = new_secret()
    link = Link.objects.create(
        workspace_id=actor.workspace_id,
        purpose=purpose,
        secret_hash=hash_secret(secret),
        user=user,
        subject=subject,
        email=email,
        role=role,
        issuer_type=actor.party.type,
        issuer_id=actor.party.id,
        expires_at=timezone.now() + lifetime,
    )
    audit.log(actor, f"link.issue_{purpose}", link.id, link.subject_id)
    return NewLink(link, f"{settings.PUBLIC_URL}/link/{secret}/")


@transaction.atomic
def issue_review_link(
    actor: Actor, *, subject: str | None, lifetime: timedelta = limits.REVIEW_LINK_LIFETIME
) -> NewLink:
    """A link that signs its holder in as the member for this subject."""
    if not (actor.may(Right.OPERATE) or actor.may_issue_review_links):
        raise Forbidden(
            _("Review links take an operator, an admin, or a key that was given that permission.")
        )
    locks.join_writers(actor.workspace_id)
    about = subject_to_write(actor, subject)
    if about is None:
        raise Refusal("Say whose memory the link opens.", field="subject_id")
    return issue(actor, Purpose.REVIEW, lifetime, subject=about)


def find_unused(secret: str) -> Link:
    links = _of_open_workspaces().select_related("workspace", "user")
    if link := links.filter(_unused(), secret_hash=hash_secret(secret)).first():
        return link
    raise SpentLink


def invitations_for(email: str) -> QuerySet[Link]:
    return _open_invitations().filter(email=email).order_by("id")


def get_invitation(link_id: str) -> Link:
    if link := _open_invitations().filter(id=link_id).first():
        return link
    raise SpentLink


def is_secret_of(link_id: str, secret: str) -> bool:
    links = _of_open_workspaces()
    return links.filter(_in_use(), id=link_id, secret_hash=hash_secret(secret)).exists()


def spend(link: Link) -> None:
    """Of two people who open a link at once, one gets in."""
    if not Link.objects.filter(_unused(), id=link.id).update(used_at=timezone.now()):
        raise SpentLink


@transaction.atomic
def start_review(link: Link) -> None:
    spend(link)
    audit.log(_holder(link), "link.use", link.id, link.subject_id)


def reviewer(link_id: str) -> Actor | None:
    """The member who opened this review link, for as long as that visit may last."""
    link = _of_open_workspaces().filter(_in_use(), id=link_id).first()
    return _holder(link) if link else None


def list_live(actor: Actor, purpose: Purpose) -> QuerySet[Link]:
    """Links that can still be opened, and review links whose visit is still going on."""
    actor.require(Right.OPERATE if purpose == Purpose.REVIEW else Right.ADMINISTER)
    links = Link.objects.filter(_unused() | _in_use(), purpose=purpose)
    return actor.narrow(links).select_related("subject").order_by("-id")


@transaction.atomic
def revoke_link(actor: Actor, link_id: UUID, *, purpose: Purpose) -> None:
    """Also ends the visit, if a review link was already opened."""
    if not list_live(actor, purpose).filter(id=link_id).update(revoked_at=timezone.now()):
        raise NotFound
    audit.log(actor, "link.revoke", link_id)


def revoke_issued_by(workspace_id: UUID, issuer_id: UUID) -> None:
    links = Link.objects.filter(workspace_id=workspace_id, issuer_id=issuer_id, revoked_at=None)
    links.update(revoked_at=timezone.now())


def _of_open_workspaces() -> QuerySet[Link]:
    return Link.objects.filter(workspace__erasure_id=None)


def _open_invitations() -> QuerySet[Link]:
    return _of_open_workspaces().filter(_unused(), purpose=Purpose.INVITATION)


def _unused() -> Q:
    return Q(used_at=None, revoked_at=None, expires_at__gt=timezone.now())


def _in_use() -> Q:
    opened_after = timezone.now() - limits.REVIEW_SESSION_LIFETIME
    return Q(purpose=Purpose.REVIEW, revoked_at=None, used_at__gt=opened_after)


def _holder(link: Link) -> Actor:
    return Actor(
        workspace_id=link.workspace_id,
        role=Role.MEMBER,
        party=Party(ActorType.LINK, link.id),
        subject_id=link.subject_id,
        issuer=Party(link.issuer_type, link.issuer_id),
    )
