"""Turns `Authorization: Bearer KEY` into an actor."""

from collections.abc import Callable
from typing import Any

from django.http import HttpRequest
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import AuthenticationFailed, NotAuthenticated

from agents.access import keys
from agents.access.actor import Actor
from agents.access.rates import Allowance
from agents.core.proxy import client_address

# From the secret of a key that went with its workspace, to its actor and the one path left to it.
former_keys: list[Callable[[str], tuple[Actor, str] | None]] = []


class KeyAuthentication(BaseAuthentication):
    schemes: tuple[str, ...] = ("Bearer",)

    def authenticate(self, request: HttpRequest) -> tuple[None, Actor]:
        try:
            return None, self._actor(request)
        except (NotAuthenticated, AuthenticationFailed) as failure:
            # Only now, so that bad keys never lock out a good one from the same address.
            Allowance.of_bad_keys(client_address(request)).spend(hint=str(failure.detail))
            raise

    def _actor(self, request: HttpRequest) -> Actor:
        scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
        if scheme.capitalize() not in self.schemes:
            raise NotAuthenticated(f"Send a key as `Authorization: {self.schemes[0]} KEY`.")
        key = keys.find_key(secret.strip())
        if key is None:
            return _former(secret.strip(), request.path)
        receipt = f"/api/v1/erasures/{key.revoked_by_erasure_id}/"
        if key.revoked_at and not (key.revoked_by_erasure_id and request.path == receipt):
            raise AuthenticationFailed("This key was revoked.")
        Allowance.of_key(key.id).spend()
        return keys.use_key(key)

    def authenticate_header(self, request: HttpRequest) -> str:
        return self.schemes[0]


def _former(secret: str, path: str) -> Actor:
    for actor, receipt in filter(None, (find(secret) for find in former_keys)):
        if path != receipt:
            raise AuthenticationFailed(f"This key's workspace was erased. See {receipt}")
        return actor
    raise AuthenticationFailed("This key is not known.")


class KeyScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = KeyAuthentication
    name = "key"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}
