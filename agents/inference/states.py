"""What Health and `GET status/` are told about a model."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Literal


@dataclass(frozen=True)
class State:
    status: Literal["ready", "loading", "off"]
    name: str = ""
    space: int | None = None
    problem: str = ""
    progress: float | None = None


@dataclass(frozen=True)
class Spent:
    """A workspace's use of the LLM since midnight UTC."""

    tokens: int = 0
    cost: Decimal = Decimal()
    is_capped: bool = False
