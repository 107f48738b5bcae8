"""Asks an OpenID Connect provider who someone is: the code flow, with PKCE, state and nonce.

Authlib is slow to import, so import this only when someone signs in this way.
"""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import httpx2
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.base_client import BaseApp, FrameworkIntegration, OAuth2Mixin, OpenIDMixin
from authlib.integrations.httpx_client import OAuth2Client
from django.utils.translation import gettext as _
from joserfc.errors import JoseError

from agents.access.identities import Claims
from agents.access.options import Provider
from agents.core import limits, outbound
from agents.core.errors import Forbidden, Refusal, Unavailable
from agents.core.logs import type_name
from agents.core.text import storable

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Attempt:
    """What the browser's session keeps while the person is at the provider."""

    state: str
    nonce: str
    code_verifier: str


def begin(provider: Provider, *, callback: str) -> tuple[str, Attempt]:
    """The address to send the browser to."""
    with _refusing(provider):
        made = _client(provider).create_authorization_url(callback)
        if outbound.plain_url(made["url"]) is None:
            raise ValueError
    return made["url"], Attempt(made["state"], made["nonce"], made["code_verifier"])


def finish(provider: Provider, attempt: Attempt, *, code: str, callback: str) -> Claims:
    with _refusing(provider):
        client = _client(provider)
        metadata = client.load_server_metadata()
        if metadata.get("token_endpoint_auth_methods_supported") == ["client_secret_post"]:
            client.client_kwargs["token_endpoint_auth_method"] = "client_secret_post"
        token = client.fetch_access_token(callback, code=code, code_verifier=attempt.code_verifier)
        said = token["userinfo"] = client.parse_id_token(token, nonce=attempt.nonce)
        if said is None:
            raise ValueError
        if not said.keys() >= {"email", "email_verified"} and "userinfo_endpoint" in metadata:
            said = client.userinfo(token=token)
        return _claims(provider, said)


def _claims(provider: Provider, said: Mapping[str, Any]) -> Claims:
    sub, email, name = (said.get(claim) for claim in ("sub", "email", "name"))
    if not (isinstance(sub, str) and 0 < len(sub) <= limits.NAME_CHARS and sub == storable(sub)):
        raise ValueError
    # Outside ASCII, two addresses can have the same lower case.
    is_usable = isinstance(email, str) and email.isascii() and email.isprintable()
    is_verified = said.get("email_verified") in (True, "true")  # Some providers send a string.
    return Claims(
        issuer=provider.issuer,
        sub=sub,
        verified_email=str(email).lower() if is_usable and is_verified else "",
        name=storable(name)[: limits.LABEL_CHARS] if isinstance(name, str) else "",
    )


@contextmanager
def _refusing(provider: Provider) -> Iterator[None]:
    """On JSON of the wrong shape, Authlib raises whatever Python does."""
    try:
        yield
    except httpx2.TransportError as error:
        logger.error("The provider in MEMORYADMIN_OIDC_ISSUER gave no answer: %s.", str(error))
        detail = _("%(provider)s can't be reached. Try again in a moment.")
        raise Unavailable(detail % {"provider": provider.label}) from None
    except (AuthlibBaseError, JoseError) as error:
        raise _unusable(provider, repr(str(error.error)[: limits.LABEL_CHARS])) from None
    except httpx2.HTTPStatusError as error:
        raise _unusable(provider, f"HTTP {error.response.status_code}") from None
    except (AttributeError, LookupError, RuntimeError, TypeError, ValueError) as error:
        raise _unusable(provider, type_name(type(error))) from None


def _unusable(provider: Provider, cause: str) -> Refusal:
    logger.error("A sign-in failed with %s. Check the MEMORYADMIN_OIDC_ variables.", cause)
    detail = _(
        "The answer from %(provider)s could not be verified. Try again, or ask whoever runs this "
        "server to look at its log."
    )
    return Forbidden(detail % {"provider": provider.label})


class _Outbound(httpx2.BaseTransport):
    """Holds Authlib's calls to the rules for all calls to other systems."""

    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        answer = outbound.send(
            outbound.ConfiguredRequest(
                request.method,
                str(request.url),
                {**request.headers, "accept-encoding": "identity"},
                request.read() or None,
                time=limits.OUTBOUND_TIME,
                answer_bytes=limits.OUTBOUND_ANSWER_BYTES,
            )
        )
        if isinstance(answer, outbound.Failure):
            raise httpx2.TransportError(answer.value)
        kind = {"Content-Type": answer.headers.get("Content-Type", "")}
        return httpx2.Response(answer.status, headers=kind, content=answer.body)


class _Client(OAuth2Mixin[httpx2.Response], OpenIDMixin, BaseApp[httpx2.Response]):
    client_cls = OAuth2Client


def _client(provider: Provider) -> _Client:
    """A new one each time, so that the provider's endpoints and keys are never out of date."""
    return _Client(
        FrameworkIntegration("oidc"),
        client_id=provider.client_id,
        client_secret=provider.client_secret,
        issuer=provider.issuer,
        server_metadata_url=f"{provider.issuer.rstrip('/')}/.well-known/openid-configuration",
        client_kwargs={
            "scope": "openid email profile",
            "code_challenge_method": "S256",
            "transport": _Outbound(),
            "trust_env": False,
        },
    )
