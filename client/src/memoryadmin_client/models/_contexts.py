from datetime import datetime
from typing import Any, Literal

from memoryadmin_client.models._base import Model

SectionName = (
    Literal["instructions", "task", "profile", "recalled", "summary", "turns", "request"] | str
)
Tokenizer = Literal["auto", "o200k_base", "cl100k_base", "bytes"] | str
Verdict = Literal["helpful", "wrong", "irrelevant"] | str


class ContextSection(Model):
    name: SectionName
    tokens: int


class ContextOrigin(Model):
    """Where one of a context's messages came from."""

    section: SectionName
    message_id: str | None
    changed: bool


class IncludedItem(Model):
    section: SectionName
    type: Literal["memory", "message", "task", "operation"] | str
    id: str | None
    version: int | None
    thread_id: str | None
    message_id: str | None
    tokens: int
    score: float | None
    signals: dict[str, float]
    marks: list[str]


class DroppedItem(IncludedItem):
    reason: str


class _Described(Model):
    id: str | None
    """None for a reader's key, whose contexts are not stored."""
    subject_id: str | None
    thread_id: str | None
    task_id: str | None
    scope: str
    query: str | None
    budget_tokens: int
    reserve_tokens: int
    max_turns: int | None
    keep_tool_results: int | None
    tool_result_tokens: int | None
    limit: int
    rerank: bool
    tokenizer: Tokenizer
    single_system_message: bool
    sections: list[ContextSection]
    tokens: int
    relevant: bool
    outdated: bool
    created_at: datetime


class ListedContext(_Described):
    """`used_version` and `verdict` are about the record that the list was filtered by."""

    id: str
    used_version: int | None
    verdict: Verdict | None


class Context(_Described):
    messages: list[dict[str, Any]]
    """In OpenAI's chat format."""
    origins: list[ContextOrigin]
    included: list[IncludedItem]
    dropped: list[DroppedItem]
    more_dropped: bool


class Feedback(Model):
    context_id: str
    memory_id: str
    version: int
    verdict: Verdict
