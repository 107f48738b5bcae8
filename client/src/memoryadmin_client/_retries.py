"""Which failures are tried again, and after how long."""

from typing import Any

import httpx
from tenacity import RetryCallState, retry_if_exception, stop_after_attempt, wait_random

from memoryadmin_client._calls import Call
from memoryadmin_client._logging import logger
from memoryadmin_client.errors import APIError

FIRST_WAIT = 0.25
LONGEST_WAIT = 8.0
LONGEST_RETRY_AFTER = 60.0  # A longer pause is for the caller to decide on.

_NO_ANSWER = (httpx.TimeoutException, httpx.NetworkError, httpx.RemoteProtocolError)
_TRANSIENT_STATUSES = {429, 502, 503, 504}
# Clients that lost the server together should not come back together.
_spread = wait_random(0.75, 1)


def policy(call: Call[Any], max_retries: int) -> dict[str, Any]:
    """The arguments for tenacity's `Retrying` and `AsyncRetrying`."""

    def log(state: RetryCallState) -> None:
        cause = type(_failure(state)).__name__
        logger.info(
            "%s %s: %s. Retrying in %.1f s.", call.method, call.path, cause, state.upcoming_sleep
        )

    return {
        "retry": retry_if_exception(_may_retry),
        "stop": stop_after_attempt(
            1 + (max_retries if call.max_retries is None else call.max_retries)
        ),
        "wait": _wait,
        "before_sleep": log,
        "reraise": True,
    }


def _may_retry(error: BaseException) -> bool:
    if isinstance(error, APIError):
        return error.status in _TRANSIENT_STATUSES and _asked_wait(error) <= LONGEST_RETRY_AFTER
    return isinstance(error, _NO_ANSWER)


def _wait(state: RetryCallState) -> float:
    doublings = min(state.attempt_number - 1, 32)  # A float overflows in the end.
    back_off = min(FIRST_WAIT * 2.0**doublings, LONGEST_WAIT) * _spread(state)
    return max(back_off, _asked_wait(_failure(state)))


def _asked_wait(error: BaseException | None) -> float:
    return (error.retry_after or 0.0) if isinstance(error, APIError) else 0.0


def _failure(state: RetryCallState) -> BaseException | None:
    return state.outcome.exception() if state.outcome else None
