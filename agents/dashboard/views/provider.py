"""Signing in through the installation's OpenID Connect provider.

A link starts it: the content security policy lets no form lead to another host.
"""

from dataclasses import asdict

from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.crypto import constant_time_compare
from django.utils.translation import gettext as _

from agents.access import identities, links, throttle
from agents.access.options import Provider
from agents.core import limits
from agents.core.errors import Forbidden, Invalid, NotFound, Refusal
from agents.core.proxy import client_address
from agents.dashboard.views import entry
from agents.dashboard.visit import public_page

_BEGUN_KEY = "oidc"  # in the session
_TRIES = "provider address"


@public_page("GET")
def leave(request: HttpRequest, secret: str = "") -> HttpResponse:
    """`secret` is that of an invitation, to be accepted on the way back."""
    provider = _provider()
    from agents.access import oidc

    try:
        invitation = links.find_unused(secret) if secret else None
        throttle.count_try(_TRIES, client_address(request), limit=limits.SIGNIN_TRIES_PER_ADDRESS)
        url, attempt = oidc.begin(provider, callback=_callback())
    except Refusal as refusal:
        return entry.refused(request, refusal)
    request.session[_BEGUN_KEY] = {
        "attempt": asdict(attempt),
        "invitation": invitation and str(invitation.id),
        "next": entry.next_page(request),
    }
    return HttpResponseRedirect(url)


@public_page("GET")
def come_back(request: HttpRequest) -> HttpResponse:
    provider = _provider()
    try:
        return _enter(request, provider)
    except Refusal as refusal:
        return entry.refused(request, refusal)


def _enter(request: HttpRequest, provider: Provider) -> HttpResponse:
    from agents.access import oidc

    if not (code := request.GET.get("code")):
        raise Forbidden(_("%(provider)s did not sign you in.") % {"provider": provider.label})
    begun = request.session.get(_BEGUN_KEY)
    if not (
        begun and constant_time_compare(begun["attempt"]["state"], request.GET.get("state", ""))
    ):
        raise Invalid(_("This sign-in is out of date, or began in another browser. Try again."))
    del request.session[_BEGUN_KEY]
    attempt = oidc.Attempt(**begun["attempt"])
    claims = oidc.finish(provider, attempt, code=code, callback=_callback())
    invitation = links.get_invitation(begun["invitation"]) if begun["invitation"] else None
    user = identities.sign_in(claims, invitation=invitation)
    throttle.forgive_one(_TRIES, client_address(request))
    entry.log_in(request, user, invitation.workspace_id if invitation else None)
    return redirect(begun["next"])


def _provider() -> Provider:
    provider: Provider | None = settings.OIDC
    if provider is None:
        raise NotFound
    return provider


def _callback() -> str:
    return settings.PUBLIC_URL + reverse("oidc-callback")
