"""The secrets in keys and links. They are random enough that a plain hash protects them."""

import hashlib
from secrets import token_urlsafe


def new_secret() -> str:
    return token_urlsafe(32)


def hash_secret(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
