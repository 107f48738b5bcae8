"""A person's own account: signing in, passwords and the installation's owner."""

from uuid import UUID

from django.contrib.auth import authenticate, password_validation
from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from agents.access import audit, links, throttle
from agents.access.actor import Actor
from agents.access.models import Link, Purpose, User
from agents.access.workspaces import actor_for, ensure_workspace, workspaces_of
from agents.core import limits
from agents.core.errors import Conflict, Invalid

UNCLAIMED_EMAIL = "owner@localhost"
FIRST_WORKSPACE = "default"


def sign_in(*, email: str, password: str, address: str) -> User:
    """Not atomic: a failed try must stay counted."""
    email = email.lower()
    throttle.count_try("address", address, limit=limits.SIGNIN_TRIES_PER_ADDRESS)
    throttle.count_try("account", email, limit=limits.SIGNIN_TRIES_PER_ACCOUNT)
    user = authenticate(username=email, password=password)
    if user is None:
        raise Invalid(_("The e-mail address or the password is wrong."), code="bad_credentials")
    throttle.forgive_one("address", address)
    throttle.forgive_all("account", email)
    log_own_act(user, "person.sign_in")
    return user


@transaction.atomic
def sign_in_by_link(link: Link, *, new_password: str | None = None) -> User:
    links.spend(link)
    if link.user is None:
        raise links.SpentLink
    if new_password is not None:
        set_password(link.user, new_password)
        link.user.identities.all().delete()  # A reset must shut out whoever held the account.
        log_own_act(link.user, "person.set_password")
    throttle.forgive_all("account", link.user.email)
    log_own_act(link.user, "person.sign_in", only_in=link.workspace_id)
    return link.user


@transaction.atomic
def issue_signin_link(
    *, email: str | None = None, workspace: str | None = None, reset_password: bool = False
) -> links.NewLink:
    """For whoever has the server's command line. The first call creates the owner's account."""
    user = _account_for(email)
    choices = workspaces_of(user)
    opened = (choices.filter(name=workspace) if workspace else choices).first()
    if opened is None:
        raise Invalid(f"{user.email} has no workspace named “{workspace}”.")
    issuer = Actor.command_line(opened.id)
    purpose = Purpose.RESET if reset_password else Purpose.SIGNIN
    return links.issue(issuer, purpose, limits.SIGNIN_LINK_LIFETIME, user=user)


def update_account(
    user: User, *, name: str, email: str, password: str = "", current_password: str = ""
) -> None:
    """A new address or password takes the current password, if the account has one."""
    if (password or email.lower() != user.email) and user.has_usable_password():
        throttle.count_try("account", user.email, limit=limits.SIGNIN_TRIES_PER_ACCOUNT)
        if not user.check_password(current_password):
            detail = _("Enter your current password to change the address or the password.")
            raise Invalid(detail, field="current_password")
        throttle.forgive_all("account", user.email)
    _save_account(user, name=name, email=email, password=password)


@transaction.atomic
def _save_account(user: User, *, name: str, email: str, password: str) -> None:
    user.name, user.email = name, email.lower()
    try:
        with transaction.atomic():
            user.save(update_fields=["name", "email"])
    except IntegrityError:
        raise Conflict(_("Another account has this address."), field="email") from None
    if password:
        set_password(user, password)
        log_own_act(user, "person.set_password")


def set_password(user: User, password: str) -> None:
    """Also ends the account's other sessions and its unused links."""
    try:
        password_validation.validate_password(password, user)
    except ValidationError as error:
        raise Invalid(" ".join(error.messages), field="password") from None
    user.set_password(password)
    user.save(update_fields=["password"])
    user.links.filter(used_at=None).update(revoked_at=timezone.now())


def log_own_act(user: User, action: str, *, only_in: UUID | None = None) -> None:
    """An account reaches across workspaces, so each of them hears of it."""
    for workspace_id in [only_in] if only_in else [w.id for w in workspaces_of(user)]:
        if actor := actor_for(user, workspace_id):
            audit.log(actor, action, user.id, actor.subject_id)


def _account_for(email: str | None) -> User:
    if email and (user := User.objects.filter(email=email.lower()).first()):
        return user
    owner, created = User.objects.get_or_create(is_owner=True, defaults={"email": UNCLAIMED_EMAIL})
    if created:
        owner.set_unusable_password()
        ensure_workspace(FIRST_WORKSPACE)
    if email and owner.email != UNCLAIMED_EMAIL:
        raise Invalid(f"No account has the address {email}. Leave it out to sign in as the owner.")
    owner.email = email.lower() if email else owner.email
    owner.save()
    return owner
