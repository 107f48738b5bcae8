"""A client for callers that do without Redis rather than wait for it."""

from functools import cache
from typing import Any

from django.conf import settings
from redis import Redis
from redis.backoff import NoBackoff
from redis.retry import Retry

TIMEOUTS: dict[str, Any] = {"socket_timeout": 1, "socket_connect_timeout": 1}


def client() -> Any:
    return _client_of(settings.REDIS_URL)


@cache
def _client_of(url: str) -> Redis:
    return Redis.from_url(url, retry=Retry(NoBackoff(), 0), **TIMEOUTS)
