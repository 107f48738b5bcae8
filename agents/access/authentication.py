"""Turns `Authorization: Bearer KEY` into an actor."""

from typing import Any

from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import AuthenticationFailed, NotAuthenticated
from rest_framework.request import Request

from agents.access import keys
from agents.access.actor import Actor


class KeyAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[None, Actor]:
        scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            raise NotAuthenticated("Send a key as `Authorization: Bearer KEY`.")
        key = keys.find_key(secret.strip())
        if key is None:
            raise AuthenticationFailed("This key is not known.")
        receipt = f"/api/v1/erasures/{key.revoked_by_erasure_id}/"
        if key.revoked_at and not (key.revoked_by_erasure_id and request.path == receipt):
            raise AuthenticationFailed("This key was revoked.")
        return None, keys.use_key(key)

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class KeyScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = KeyAuthentication
    name = "key"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}
