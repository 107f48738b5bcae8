"""Identifiers and hashes."""

import hashlib
import json
from datetime import UTC, datetime, timedelta
from uuid import UUID

from django.utils.crypto import salted_hmac
from uuid_utils.compat import uuid7

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_TICK = timedelta(milliseconds=1)
_BITS_AFTER_TIME = 80


def new_id() -> UUID:
    """A time-ordered id, so that an index on it lists rows by age."""
    return uuid7()


def first_id_at(moment: datetime) -> UUID:
    """Below every id made from then on, and above every earlier one."""
    return UUID(int=max((moment - _EPOCH) // _TICK, 0) << _BITS_AFTER_TIME)


def time_of(id: UUID) -> datetime:
    return _EPOCH + (id.int >> _BITS_AFTER_TIME) * _TICK


def canonical_json(value: object) -> str:
    return json.dumps(value, sort_keys=True, separators=(",", ":"), ensure_ascii=False, default=str)


def fingerprint(*parts: object) -> UUID:
    """128 bits that stand for the parts. Only for rows that are erased along with those parts."""
    return UUID(bytes=hashlib.sha256(_encoded(parts)).digest()[:16])


def keyed_hash(purpose: str, *parts: object) -> UUID:
    """Like `fingerprint`, but a guess at the parts can't be tested without the secret key."""
    mac = salted_hmac(f"memoryadmin.{purpose}", _encoded(parts), algorithm="sha256")
    return UUID(bytes=mac.digest()[:16])


def _encoded(parts: object) -> bytes:
    return canonical_json(parts).encode(errors="surrogatepass")
