from datetime import datetime
from typing import Any, Literal

from memoryadmin_client.models._base import (
    DisputeRequest,
    EvidenceKind,
    Kind,
    MemoryStatus,
    Model,
    Outcome,
    Party,
)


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
    ground: Literal["weaker_evidence", "persons_decision", "reported_wrong", "unsure"] | str
    held: Memory
    challenger: Memory | None
    cause: Memory | None = None
    """A record in force that seems to end the held one."""
    effective_at: datetime | None
    opened_by: Party
    opened_at: datetime
    closed_at: datetime | None
    verdict: Literal["kept", "accepted", "both", "lapsed"] | str | None
