"""Password reset by e-mail, for installations that can send it."""

import logging
from smtplib import SMTPException

from django.core.mail import send_mail
from django.db import transaction
from django.utils.translation import gettext as _

from agents.access import links, throttle
from agents.access.actor import Actor
from agents.access.models import Purpose, User
from agents.access.workspaces import workspaces_of
from agents.core import limits

logger = logging.getLogger(__name__)


def mail_reset_link(*, email: str, address: str) -> None:
    """Ends the same way whether or not the account exists."""
    email = email.lower()
    throttle.count_try("reset address", address, limit=limits.SIGNIN_TRIES_PER_ADDRESS)
    throttle.count_try("reset account", email, limit=limits.SIGNIN_TRIES_PER_ACCOUNT)
    user = User.objects.filter(email=email).first()
    workspace = workspaces_of(user).first() if user else None
    if workspace is None:
        return
    with transaction.atomic():
        issuer = Actor.system(workspace.id)
        link = links.issue(issuer, Purpose.RESET, limits.RESET_LINK_LIFETIME, user=user)
    body = _(
        "Open this link to set a new password. It works once, within a day.\n\n%(url)s\n\n"
        "If you did not ask for it, ignore this message."
    )
    try:
        send_mail(_("Your memoryadmin password"), body % {"url": link.url}, None, [email])
    except (SMTPException, OSError):
        logger.exception("A password reset could not be mailed. Check MEMORYADMIN_EMAIL_URL.")
