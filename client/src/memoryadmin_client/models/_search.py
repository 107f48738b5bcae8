from collections.abc import Iterable
from datetime import datetime
from typing import Literal

from memoryadmin_client.models._base import (
    MessageRole,
    Model,
)
from memoryadmin_client.models._memory import (
    Memory,
    Rival,
)


class OutdatedPart(Model):
    """A fact in a message that no longer stands."""

    memory_id: str
    reason: Literal["corrected", "superseded", "expired"] | str
    quote: str | None
    current: Rival | None


class Hit(Model):
    type: Literal["memory", "message"] | str
    id: str
    text: str
    score: float
    signals: dict[str, float]
    thread_id: str | None
    message_id: str | None
    role: MessageRole | None
    said_at: datetime
    outdated: list[OutdatedPart]
    memory: Memory | None


class SearchResults(list[Hit]):
    """A list of hits, best first."""

    def __init__(self, hits: Iterable[Hit] = (), *, reranked: bool = False) -> None:
        super().__init__(hits)
        self.reranked = reranked
