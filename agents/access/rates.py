"""How many requests a minute each caller may make. `throttle` limits guesses at passwords."""

import time
from dataclasses import dataclass
from typing import Self
from uuid import UUID

from django.conf import settings
from django.utils.translation import gettext as _

from agents.access.actor import Party
from agents.access.tally import Tally
from agents.core import limits
from agents.core.errors import Throttled

_tally = Tally()


@dataclass(frozen=True)
class Allowance:
    caller: str
    per_minute: int | None

    @classmethod
    def of_key(cls, key_id: UUID) -> Self:
        return cls(f"key {key_id}", settings.RATE_LIMIT)

    @classmethod
    def of_visitor(cls, party: Party) -> Self:
        return cls(f"{party.type} {party.id}", _at_most(limits.PAGES_PER_MINUTE))

    @classmethod
    def of_bad_keys(cls, address: str) -> Self:
        return cls(f"address {address}", _at_most(limits.BAD_KEYS_PER_MINUTE))

    @property
    def is_spent(self) -> bool:
        return self.per_minute is not None and _tally.total(self.caller) >= self.per_minute

    def count(self) -> None:
        if self.per_minute is not None:
            _tally.add(self.caller)

    def spend(self, *, hint: str = "") -> None:
        """Counts a request, or refuses it."""
        if self.is_spent:
            seconds = 60 - int(time.time() % 60)
            detail = _(
                "Too many requests: the limit is %(limit)d a minute. Try again in %(seconds)d s."
            ) % {"limit": self.per_minute, "seconds": seconds}
            raise Throttled(f"{hint} {detail}".lstrip(), retry_after=seconds)
        self.count()


def _at_most(limit: int) -> int | None:
    return min(settings.RATE_LIMIT, limit) if settings.RATE_LIMIT else None
