import datetime as dt
from typing import Literal

from memoryadmin_client.models._base import Model


class OverviewDay(Model):
    date: dt.date
    writes: int
    corrections: int
    unknown_outcomes: int


class OverviewWaiting(Model):
    """One kind of item in the Inbox."""

    kind: Literal["operations", "tasks", "threads", "disputes", "proposals", "due", "jobs"] | str
    count: int
    capped: bool
    """There may be more than `count`."""
    oldest_at: dt.datetime | None


class OverviewQueue(Model):
    queue: Literal["quick", "outbound", "models", "bulk"] | str
    queued: int
    running: int
    lag_seconds: float


class StoragePart(Model):
    name: str
    count: int | None
    database_bytes: int
    file_bytes: int


class Storage(Model):
    measured_at: dt.datetime
    database_bytes: int
    file_bytes: int
    parts: list[StoragePart]


class Overview(Model):
    days: list[OverviewDay]
    inbox: list[OverviewWaiting]
    jobs: list[OverviewQueue]
    storage: Storage | None
    """None until it is first measured."""
