from datetime import datetime
from typing import Any

from memoryadmin_client.models._base import Model, Outcome
from memoryadmin_client.models._memory import (
    StoreLocation,
)


class StoreItem(StoreLocation):
    value: dict[str, Any]
    created_at: datetime
    updated_at: datetime
    score: float | None
    """None with no query, or if the item is not indexed."""
    memory_id: str
    subject_id: str | None


class StoreAnswers(Model):
    gets: list[StoreItem | None]
    searches: list[list[StoreItem]]
    listings: list[list[list[str]]]


class StoreOutcome(Model):
    outcome: Outcome
    """With `disputed` or `overruled`, a person's decision kept some or all of the write out."""
    memory_id: str | None
    """None when there was nothing to delete."""
