from datetime import datetime
from typing import Literal

from pydantic import Field

from memoryadmin_client.models._base import JobStatus, Model

_Target = (
    Literal[
        "memory",
        "message",
        "thread",
        "subject",
        "task",
        "operation",
        "artifact",
        "context",
        "workspace",
    ]
    | str
)


class ErasureSource(Model):
    """A message that `with_sources` erases along with its record."""

    uid: str
    thread_id: str
    message_id: str


class Erasure(Model):
    id: str
    status: Literal["pending", "done", "failed"] | str
    target_type: _Target
    counts: dict[str, int]
    sources: list[ErasureSource] = []
    """Always empty: a receipt names nothing."""
    created_at: datetime
    finished_at: datetime | None


class ErasurePreview(Model):
    """What an erasure would remove."""

    id: None
    status: Literal["preview"] | str
    target_type: _Target
    counts: dict[str, int]
    sources: list[ErasureSource] = []
    created_at: None
    finished_at: None


class Job(Model):
    id: str
    kind: str
    target_id: str
    status: JobStatus
    attempts: int
    error: str | None
    created_at: datetime
    finished_at: datetime | None


class Backlog(Model):
    pending: int
    failed: int


class SearchIndex(Model):
    waiting: int
    """Passages that the embedder has yet to read."""


class LanguageModel(Model):
    status: Literal["on", "capped", "off"] | str
    model: str | None = None
    tokens_today: int = 0
    """By this workspace, since midnight UTC."""
    cost_today: float | None = None
    daily_tokens: int | None = None
    daily_cost: float | None = None


class Status(Model):
    jobs: Backlog
    worker: Literal["up", "down"] | str
    embedder: Literal["ready", "loading", "off"] | str
    # An older server gives none of these.
    embedder_problem: str | None = None
    reranker: Literal["ready", "loading", "off"] | str = "off"
    index: SearchIndex = Field(default_factory=lambda: SearchIndex(waiting=0))
    llm: LanguageModel = Field(default_factory=lambda: LanguageModel(status="off"))
