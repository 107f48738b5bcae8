"""Counts requests by the minute in this process, and adds the other processes' through Redis.

No request waits for Redis: a thread sends the new counts and brings back the totals. So a total
lags by one exchange, and while Redis is away it is this process's alone.
"""

import logging
import threading
import time
from collections import Counter

from redis import RedisError

from agents.core import impatient_redis
from agents.core.ids import keyed_hash

logger = logging.getLogger(__name__)

_EXCHANGE_SECONDS = 0.1
_PAUSE_SECONDS = 5
_KEPT_SECONDS = 120  # The machines' clocks may differ.


class Tally:
    def __init__(self) -> None:
        self._minute = 0
        self._totals: Counter[str] = Counter()
        self._unsent: Counter[str] = Counter()
        self._lock = threading.Lock()
        self._sharer: threading.Thread | None = None

    def total(self, caller: str) -> int:
        with self._lock:
            self._turn_minute()
            return self._totals[caller]

    def add(self, caller: str) -> None:
        with self._lock:
            self._turn_minute()
            self._totals[caller] += 1
            self._unsent[caller] += 1
            if self._sharer is None:
                self._sharer = threading.Thread(target=self._share, name="tally", daemon=True)
                self._sharer.start()

    def _turn_minute(self) -> None:
        if (minute := int(time.time() // 60)) != self._minute:
            self._minute, self._totals, self._unsent = minute, Counter(), Counter()

    def _share(self) -> None:
        """Ends when a pause has brought nothing new."""
        while True:
            with self._lock:
                minute, sent, self._unsent = self._minute, self._unsent, Counter()
                if not sent:
                    self._sharer = None
                    return
            try:
                totals = _exchange(minute, sent)
            except (RedisError, OSError, ValueError):
                logger.warning("Redis can't be reached, so this process limits rates by itself.")
                time.sleep(_PAUSE_SECONDS)
                continue
            with self._lock:
                for caller, total in totals.items() if minute == self._minute else ():
                    # The larger of the two, since a Redis that restarts forgets.
                    self._totals[caller] = max(self._totals[caller], total + self._unsent[caller])
            time.sleep(_EXCHANGE_SECONDS)


def _exchange(minute: int, counts: Counter[str]) -> dict[str, int]:
    pipeline = impatient_redis.client().pipeline()
    for caller, count in counts.items():
        name = f"memoryadmin:rate:{keyed_hash('rate', minute, caller).hex}"
        pipeline.incrby(name, count)
        pipeline.expire(name, _KEPT_SECONDS)
    return dict(zip(counts, pipeline.execute()[::2], strict=True))
