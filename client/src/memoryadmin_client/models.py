"""What the server gives, under the names that the OpenAPI schema uses.

A later server may add fields and values. Unknown fields are kept in `model_extra`, and each set of
values ends in `| str`, which admits new ones while editors still offer the known ones.
"""

from collections.abc import Iterable
from datetime import datetime
from typing import Any, Generic, Literal, TypeVar
from urllib.parse import parse_qs, urlsplit

from pydantic import BaseModel, ConfigDict, Field

Kind = Literal["semantic", "episodic", "procedural"] | str
MemoryStatus = (
    Literal["active", "disputed", "proposed", "scheduled", "superseded", "expired", "retracted"]
    | str
)
EvidenceKind = (
    Literal[
        "human_edit",
        "explicit_user_statement",
        "tool_result",
        "imported",
        "agent_claim",
        "inferred",
    ]
    | str
)
Outcome = Literal["created", "repeat", "changed", "disputed", "overruled"] | str
DisputeRequest = Literal["write", "correct", "expire", "retract", "restore"] | str
MessageRole = Literal["user", "assistant", "system", "developer", "tool"] | str
JobStatus = Literal["queued", "running", "succeeded", "failed"] | str
KeyRole = Literal["agent", "reader", "operator", "admin"] | str
PersonRole = Literal["member", "reader", "operator", "admin"] | str


class Model(BaseModel):
    # An answer can hold a secret or a person's words, which must not reach logs through an error.
    model_config = ConfigDict(
        frozen=True, extra="allow", defer_build=True, hide_input_in_errors=True
    )


_Item = TypeVar("_Item", bound=Model)


class Page(Model, Generic[_Item]):
    results: list[_Item]
    next: str | None

    @property
    def next_cursor(self) -> str | None:
        """What to pass to `page()` for the next page, or None on the last one."""
        return parse_qs(urlsplit(self.next).query)["cursor"][0] if self.next else None


class FieldProblem(Model):
    field: str
    message: str


class Problem(Model):
    code: str
    detail: str
    errors: list[FieldProblem]


class Party(Model):
    """Who did something."""

    type: Literal["person", "key", "link", "system", "command"] | str
    id: str | None


# Conversations


class Thread(Model):
    id: str
    """The server's id, which `threads.get` and `threads.assign` take."""
    thread_id: str
    """Your name for the thread."""
    subject_id: str | None
    scope: str
    created_at: datetime
    last_message_at: datetime


class Message(Model):
    id: str
    """Your id, unique in the thread."""
    uid: str
    """The server's id."""
    thread_id: str
    subject_id: str | None
    scope: str
    role: MessageRole
    content: str | list[str | dict[str, Any]] | None
    name: str | None
    tool_calls: list[dict[str, Any]] | None
    tool_call_id: str | None
    created_at: datetime
    received_at: datetime


class Arrival(Model):
    """What became of one message."""

    id: str
    uid: str | None
    outcome: Literal["stored", "repeat", "erased"] | str


class Delivery(Model):
    thread_id: str
    thread: Thread | None
    """None if every one of the messages had been erased before."""
    messages: list[Arrival]


# Memory


class Source(Model):
    """A record that another was derived from."""

    id: str
    version: int


class Evidence(Model):
    kind: EvidenceKind
    thread_id: str | None
    message_id: str | None
    ref: str | None
    quote: str | None
    verified: bool
    """The message is stored, and holds the quote."""
    said_at: datetime


class Rival(Model):
    id: str
    statement: str
    value: Any
    evidence_kind: EvidenceKind


class Rivalry(Model):
    """An open dispute, seen from one of its records."""

    id: str
    role: Literal["held", "challenger"] | str
    request: DisputeRequest
    rival: Rival | None


class _Snapshot(Model):
    id: str
    version: int
    status: MemoryStatus
    kind: Kind
    scope: str
    statement: str
    key: str | None
    value: Any
    corrected_fields: list[list[str]]
    """Of a store item: the paths in `value` that a person set."""
    evidence_kind: EvidenceKind
    confidence: float | None
    valid_from: datetime
    valid_to: datetime | None
    recorded_at: datetime
    """When this version was made."""
    decided_at: datetime | None
    """When a person last decided on it."""
    superseded_by: str | None
    derived_from: list[Source]
    pinned: bool
    review_after: datetime | None
    review_reason: Literal["source_changed", "successor_erased"] | str | None
    metadata: dict[str, Any]
    preconditions: str | list[str] | None
    pitfalls: str | list[str] | None
    verification: str | list[str] | None


class StoreLocation(Model):
    namespace: list[str]
    key: str


class Memory(_Snapshot):
    subject_id: str | None
    """None for a record that the workspace shares, and for a store item that is nobody's."""
    external_id: str | None
    created_at: datetime
    supersedes: str | None
    evidence_ref: str | None
    evidence: list[Evidence]
    disputes: list[Rivalry]
    store_item: StoreLocation | None


class WrittenMemory(Memory):
    outcome: Outcome
    """With `disputed` or `overruled`, the write changed nothing that is in force."""


class Version(_Snapshot):
    """A record as it was. `status` is the one that it had then."""

    act: str
    """What made this version, such as `create`, `correct` or `expire`."""
    actor: Party
    redacted: bool
    """Its words came from something that has since been erased."""


class ProfileValue(Model):
    value: Any
    memory_id: str
    scope: str
    disputed: bool


class Dispute(Model):
    id: str
    version: int
    """Grows whenever either side changes."""
    status: Literal["open", "closed"] | str
    subject_id: str | None
    request: DisputeRequest
    ground: Literal["weaker_evidence", "persons_decision"] | str
    held: Memory
    challenger: Memory | None
    effective_at: datetime | None
    opened_by: Party
    opened_at: datetime
    closed_at: datetime | None
    verdict: Literal["kept", "accepted", "lapsed"] | str | None


# Search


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


# Erasure and jobs


class Erasure(Model):
    id: str
    status: Literal["pending", "done", "failed"] | str
    target_type: Literal["memory", "message", "thread", "subject"] | str
    counts: dict[str, int]
    created_at: datetime
    finished_at: datetime | None


class ErasurePreview(Model):
    """What an erasure would remove."""

    id: None
    status: Literal["preview"] | str
    target_type: Literal["memory", "message", "thread", "subject"] | str
    counts: dict[str, int]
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


class Status(Model):
    jobs: Backlog
    worker: Literal["up", "down"] | str
    embedder: Literal["ready", "loading", "off"] | str


# Access


class Subject(Model):
    id: str
    """The server's id, which `subjects.merge` takes."""
    subject_id: str
    """Your name for the subject."""
    created_at: datetime


class IssuedLink(Model):
    id: str
    url: str = Field(repr=False)
    """Works once, and is not shown again."""
    expires_at: datetime


class Key(Model):
    id: str
    name: str
    role: KeyRole
    subject_id: str | None
    may_issue_review_links: bool
    hint: str
    """The key's first characters."""
    created_at: datetime
    last_used_at: datetime | None
    revoked_at: datetime | None


class CreatedKey(Model):
    key: Key
    secret: str = Field(repr=False)
    """Not shown again."""


class Person(Model):
    id: str
    user_id: str
    """The id of their account, which the audit log names."""
    email: str
    name: str
    role: PersonRole
    subject_id: str | None


class AuditEntry(Model):
    id: str
    at: datetime
    action: str
    target_id: str | None
    actor: Party
    issuer: Party | None
    """Who issued the review link through which this was done."""
    subject_uid: str | None
    """The server's id of the subject concerned."""


class Done(Model):
    id: str


# The LangGraph store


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
