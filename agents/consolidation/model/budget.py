"""Holds each workspace to its daily cap.

The most that a call could use is set aside before it is made, by one conditional update, so
workers can't pass the cap together. A worker that dies leaves its share counted for that day.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from uuid import UUID

from django.db.models import F
from django.utils import timezone

from agents.access.workspaces import payer_of
from agents.consolidation.models.spending import Spending
from agents.inference.chat import Usage
from agents.inference.llm_settings import LLMSettings
from agents.inference.states import Spent


class CapReached(Exception):
    """What is left of the workspace's daily cap might not cover the call."""


@dataclass
class Bill:
    model: str = ""
    input_tokens: int = 0
    output_tokens: int = 0
    cost: Decimal | None = None  # None if no prices are set

    def add(self, llm: LLMSettings, usage: Usage) -> None:
        self.model = llm.model
        self.input_tokens += usage.input_tokens
        self.output_tokens += usage.output_tokens
        if (cost := llm.cost(usage.input_tokens, usage.output_tokens)) is not None:
            self.cost = (self.cost or 0) + cost


@contextmanager
def reserved(workspace_id: UUID, llm: LLMSettings, most: Usage) -> Iterator[list[Usage]]:
    """Raises `CapReached`. On leaving, what was put in the list counts in place of `most`."""
    row, _created = Spending.objects.get_or_create(
        workspace_id=payer_of(workspace_id), day=_today()
    )
    today = with_room = Spending.objects.filter(pk=row.pk)
    tokens, cost = _total(llm, [most])
    if llm.daily_tokens is not None:
        with_room = with_room.filter(tokens__lte=llm.daily_tokens - tokens)
    if llm.daily_cost is not None:
        with_room = with_room.filter(cost__lte=llm.daily_cost - cost)
    if not with_room.update(tokens=F("tokens") + tokens, cost=F("cost") + cost, is_capped=False):
        today.update(is_capped=True)
        raise CapReached
    used: list[Usage] = []
    try:
        yield used
    finally:
        used_tokens, used_cost = _total(llm, used)
        today.update(
            tokens=F("tokens") + (used_tokens - tokens), cost=F("cost") + (used_cost - cost)
        )


def spent_today(workspace_id: UUID) -> Spent:
    row = Spending.objects.filter(workspace=workspace_id, day=_today()).first()
    return Spent(row.tokens, row.cost, row.is_capped) if row else Spent()


def _total(llm: LLMSettings, usages: list[Usage]) -> tuple[int, Decimal]:
    read = sum(usage.input_tokens for usage in usages)
    written = sum(usage.output_tokens for usage in usages)
    return read + written, llm.cost(read, written) or Decimal()


def _today() -> date:
    return timezone.now().date()
