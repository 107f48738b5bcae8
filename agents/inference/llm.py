"""What Health and `GET status/` are told about the LLM. Nothing here calls it."""

from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal
from uuid import UUID

from django.conf import settings

from agents.inference.states import Spent

# What a workspace has spent today, from each later app that keeps such an account.
ACCOUNTS: list[Callable[[UUID], Spent]] = []


@dataclass(frozen=True)
class LLMState:
    status: Literal["on", "capped", "off"]
    model: str = ""
    tokens_today: int = 0
    cost_today: Decimal | None = None
    daily_tokens: int | None = None
    daily_cost: Decimal | None = None


def state(workspace_id: UUID) -> LLMState:
    if (llm := settings.LLM) is None:
        return LLMState("off")
    spent = [account(workspace_id) for account in ACCOUNTS]
    return LLMState(
        "capped" if any(each.is_capped for each in spent) else "on",
        llm.model,
        sum(each.tokens for each in spent),
        sum((each.cost for each in spent), Decimal()) if llm.prices else None,
        llm.daily_tokens,
        llm.daily_cost,
    )
