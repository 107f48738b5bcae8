"""Which account a provider's word opens. Roles come from invitations alone."""

from dataclasses import dataclass

from django.db import transaction
from django.utils.translation import gettext as _

from agents.access import accounts, links, locks, people
from agents.access.models import Identity, Link, User
from agents.core.errors import Forbidden
from agents.core.ids import fingerprint


@dataclass(frozen=True, kw_only=True)
class Claims:
    issuer: str
    sub: str
    verified_email: str  # lower case, or empty
    name: str


@transaction.atomic
def sign_in(claims: Claims, *, invitation: Link | None = None) -> User:
    """The first time by the verified address, and from then on by the provider's own id."""
    # Two first sign-ins at once must not both make the account, or both tie it.
    locks.lock_names(fingerprint("sub", claims.sub), fingerprint("email", claims.verified_email))
    if invitation and invitation.email != _address(claims):
        detail = _("This invitation is for %(invited)s, and you signed in as %(email)s.")
        raise Forbidden(detail % {"invited": invitation.email, "email": claims.verified_email})
    known = User.objects.filter(identities__issuer=claims.issuer, identities__sub=claims.sub)
    user = known.first() or _tie(claims)
    if invitation and not user.memberships.filter(workspace=invitation.workspace_id).exists():
        _join(user, invitation)
    accounts.log_own_act(user, "person.sign_in")
    return user


def _tie(claims: Claims) -> User:
    user = User.objects.filter(email=_address(claims)).first() or _invited(claims)
    identity, _created = Identity.objects.get_or_create(
        user=user, issuer=claims.issuer, defaults={"sub": claims.sub}
    )
    if identity.sub != claims.sub:
        detail = _(
            "The account of %(email)s is tied to another identity at this provider. Ask an admin "
            "for a password reset link, which unties it."
        )
        raise Forbidden(detail % {"email": user.email})
    accounts.log_own_act(user, "person.tie_identity")
    return user


def _invited(claims: Claims) -> User:
    invitations = list(links.invitations_for(claims.verified_email))
    if not invitations:
        detail = _("%(email)s has no account here. Ask an admin for an invitation.")
        raise Forbidden(detail % {"email": claims.verified_email})
    user = User(email=claims.verified_email, name=claims.name)
    user.set_unusable_password()
    user.save()
    for invitation in invitations:
        people.accept_invitation(invitation, user=user)
    return user


def _join(user: User, invitation: Link) -> None:
    """Nobody verifies an address here, so someone else may have made the account and know its
    password. That must not come to open another workspace, and nor must their sessions.
    """
    if not user.is_owner:
        user.set_unusable_password()
        user.save(update_fields=["password"])
    people.accept_invitation(invitation, user=user)


def _address(claims: Claims) -> str:
    if claims.verified_email in ("", accounts.UNCLAIMED_EMAIL):
        raise Forbidden(
            _("The provider did not give a verified e-mail address. Verify it there and try again.")
        )
    return claims.verified_email
