"""Secrets: hashed if they need only be recognised, and sealed if they must be used again."""

import base64
import hashlib
from secrets import token_urlsafe

from cryptography.fernet import Fernet
from django.utils.crypto import salted_hmac


def new_secret() -> str:
    return token_urlsafe(32)


def hash_secret(secret: str) -> str:
    """For a `new_secret`, which is random enough that a plain hash protects it."""
    return hashlib.sha256(secret.encode()).hexdigest()


def seal(purpose: str, owner: object) -> Fernet:
    """Encrypts under the installation's secret key, differently for each purpose and owner."""
    key = salted_hmac(f"memoryadmin.{purpose}-seal", str(owner), algorithm="sha256").digest()
    return Fernet(base64.urlsafe_b64encode(key))
