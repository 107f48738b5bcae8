from collections.abc import Iterable
from datetime import datetime
from typing import Any, Literal

from pydantic import model_validator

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
    excerpt: str = ""
    """The part of a long text that matched, or the whole of a short one."""
    relevant: bool = True
    """False if it is only the nearest there is."""

    @model_validator(mode="before")
    @classmethod
    def _from_an_older_server(cls, fields: Any) -> Any:
        return {"excerpt": fields.get("text"), **fields} if isinstance(fields, dict) else fields


class SearchResults(list[Hit]):
    """A list of hits, best first."""

    def __init__(
        self,
        hits: Iterable[Hit] = (),
        *,
        reranked: bool = False,
        semantic: bool = False,
        relevant: bool | None = None,
    ) -> None:
        super().__init__(hits)
        self.reranked = reranked
        self.semantic = semantic
        """False if only keywords could be used."""
        self.relevant = any(hit.relevant for hit in self) if relevant is None else relevant
        """False if no hit is, so that an agent can abstain."""
