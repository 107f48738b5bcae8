"""The variables about who gets in. The launcher reads them too, before Django is loaded."""

import ipaddress
from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from agents.core import limits


@dataclass(frozen=True)
class Provider:
    issuer: str
    client_id: str
    client_secret: str = field(repr=False)
    label: str


def provider(environment: Mapping[str, str]) -> Provider | None:
    """The OpenID Connect provider, if there is one."""
    names = [f"MEMORYADMIN_OIDC_{name}" for name in ("ISSUER", "CLIENT_ID", "CLIENT_SECRET")]
    given = {name: environment.get(name, "").strip() for name in names}
    if not any(given.values()):
        return None
    if missing := [name for name, value in given.items() if not value]:
        raise ValueError(f"To sign in through a provider, also set {' and '.join(missing)}.")
    issuer, client_id, client_secret = given.values()
    parts = urlsplit(issuer)
    host = parts.hostname or ""
    if not (host and (parts.scheme == "https" or (parts.scheme == "http" and is_loopback(host)))):
        raise ValueError("MEMORYADMIN_OIDC_ISSUER must look like https://id.example.com.")
    label = environment.get("MEMORYADMIN_OIDC_LABEL", "").strip()
    return Provider(issuer, client_id, client_secret, label or host)


def rate_limit(environment: Mapping[str, str]) -> int | None:
    """Requests a minute for each key. None turns every rate limit off."""
    given = environment.get("MEMORYADMIN_RATE_LIMIT", "").strip().lower()
    if given == "off":
        return None
    if given and not (given.isdecimal() and int(given)):
        raise ValueError("MEMORYADMIN_RATE_LIMIT must be a number of requests a minute, or `off`.")
    return int(given or limits.REQUESTS_PER_MINUTE)


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")
