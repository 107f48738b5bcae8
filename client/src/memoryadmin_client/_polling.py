"""Waiting for work that the server does in the background."""

import math
import time
from collections.abc import Callable
from typing import TypeVar

from memoryadmin_client._calls import Call
from memoryadmin_client._guard.steps import Pause, Steps, send
from memoryadmin_client.errors import WaitTimeoutError

R = TypeVar("R")

FIRST_PAUSE = 0.1
LONGEST_PAUSE = 2.0


def poll(call: Call[R], is_busy: Callable[[R], bool], timeout: float | None) -> Steps[R]:
    deadline = math.inf if timeout is None else time.monotonic() + timeout
    pause = FIRST_PAUSE
    while is_busy(found := (yield from send(call))):
        if (left := deadline - time.monotonic()) <= 0:
            raise WaitTimeoutError(
                f"{call.path} is still at work after {timeout} s, and goes on. `status()` says "
                "whether a worker runs."
            )
        yield Pause(min(pause, left))
        pause = min(2 * pause, LONGEST_PAUSE)
    return found
