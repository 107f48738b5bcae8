"""What Health and `GET status/` are told about a model."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class State:
    status: Literal["ready", "loading", "off"]
    name: str = ""
    space: int | None = None
    problem: str = ""
    progress: float | None = None
