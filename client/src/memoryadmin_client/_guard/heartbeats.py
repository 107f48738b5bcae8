"""Keeps a lease alive while the effect runs. Each function gives the one that stops it."""

import asyncio
import threading
from collections.abc import Callable
from contextlib import ExitStack

import httpx

from memoryadmin_client._guard import protocol
from memoryadmin_client._logging import logger
from memoryadmin_client._transport import Async, Sync
from memoryadmin_client.models import Start

THREAD_NAME = "memoryadmin-heartbeat"
BEATS_PER_LEASE = 3
PAUSE_AFTER_FAILURE = 1.0
SHORTEST_TIMEOUT = 1.0


class _Pulse:
    """It goes on after the lease has ended: the ledger then knows that a request may yet leave."""

    def __init__(self, start: Start, lease_seconds: float) -> None:
        self._id = start.id
        self.interval = lease_seconds / BEATS_PER_LEASE
        self.call = protocol.heartbeat(start).once(max(self.interval, SHORTEST_TIMEOUT))

    def pause_after(self, error: Exception) -> float:
        logger.info("A heartbeat of operation %s failed: %s.", self._id, type(error).__name__)
        is_transient = isinstance(error, protocol.TRANSIENT)
        return min(self.interval / 4, PAUSE_AFTER_FAILURE) if is_transient else self.interval


def keep_alive(transport: Sync | Async, start: Start, lease_seconds: float) -> Callable[[], object]:
    pulse = _Pulse(start, lease_seconds)
    if isinstance(transport, Async) and not transport.owns_http:
        # Only the caller's own httpx client has its TLS settings, and that is bound to the loop.
        return asyncio.create_task(_beat_in_loop(transport, pulse)).cancel
    stopped = threading.Event()
    arguments = (transport, pulse, stopped)
    threading.Thread(target=_beat, args=arguments, name=THREAD_NAME, daemon=True).start()
    return stopped.set


def _beat(transport: Sync | Async, pulse: _Pulse, stopped: threading.Event) -> None:
    pause = pulse.interval
    with ExitStack() as stack:
        while not stopped.wait(pause):
            try:
                if isinstance(transport, Async):  # The effect may be blocking the loop.
                    transport = Sync(transport.server, stack.enter_context(httpx.Client()), 0)
                transport.run(pulse.call)
                pause = pulse.interval
            except Exception as error:
                pause = pulse.pause_after(error)


async def _beat_in_loop(transport: Async, pulse: _Pulse) -> None:
    pause = pulse.interval
    while True:
        await asyncio.sleep(pause)
        try:
            await transport.run(pulse.call)
            pause = pulse.interval
        except Exception as error:
            pause = pulse.pause_after(error)
