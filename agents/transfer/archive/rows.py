"""The lines of an archive's files.

An attribute has the name of its column. The name in the file is `field(name=…)` where that differs,
and never changes: when a column is renamed, rename the attribute and give the old name there.
A field that is added needs a default, for the archives that were written without it.
"""

from datetime import datetime
from typing import Annotated, Any
from uuid import UUID

from msgspec import Meta, Struct, field

from agents.access.roles import ActorType
from agents.consolidation.vocabulary import Topic
from agents.contexts.vocabulary import PointKind
from agents.core import limits
from agents.execution import vocabulary as work
from agents.memory import vocabulary as memory
from agents.threads.models import Speaker
from agents.threads.writing import NewMessage

Time = Annotated[datetime, Meta(tz=True)]
Name = Annotated[str, Meta(min_length=1, max_length=limits.NAME_CHARS)]
Short = Annotated[str, Meta(max_length=limits.NAME_CHARS)]
Reference = Annotated[str, Meta(max_length=limits.REFERENCE_CHARS)]
Label = Annotated[str, Meta(max_length=limits.MEM0_LABEL_CHARS)]
Count = Annotated[int, Meta(ge=0, lt=2**31 - 2**20)]  # leaves its column room to count on
Small = Annotated[int, Meta(ge=0, lt=2**15)]
Large = Annotated[int, Meta(ge=0, lt=2**62)]
Seconds = Annotated[float, Meta(ge=0, le=limits.STORE_TTL_MAX.total_seconds())]


class Authored(Struct, kw_only=True):
    actor_type: ActorType
    actor_id: UUID | None


class Privacy(Struct, kw_only=True):
    version: Count
    paused_at: Time | None
    topics: list[Topic]
    words: list[Annotated[str, Meta(max_length=limits.EXCLUDED_PHRASE_CHARS)]]
    changed_at: Time


class Subject(Struct, kw_only=True):
    id: UUID
    name: Name = field(name="subject_id")
    created_at: Time
    privacy: Privacy | None


class SummaryLine(Struct, kw_only=True):
    kind: PointKind
    message_id: UUID = field(name="message")
    start: Count
    stop: Count
    answers_id: UUID | None = field(name="answers")


class Summary(Struct, kw_only=True):
    position: Count
    updated_at: Time
    lines: list[SummaryLine]


class Labels(Struct, kw_only=True):
    agent_id: Label
    app_id: Label
    run_id: Label


class Thread(Struct, kw_only=True):
    id: UUID
    name: Name = field(name="thread_id")
    subject_id: UUID | None = field(name="subject")
    title: Annotated[str, Meta(max_length=limits.TITLE_CHARS)]
    scope: Short
    created_at: Time
    last_message_at: Time
    last_position: Count
    waiting_since: Time | None
    was_interrupted: bool
    copy_of: UUID | None
    redactions: Count
    summary: Summary | None
    labels: Labels | None = field(name="mem0", default=None)


class Message(Struct, kw_only=True):
    id: UUID
    thread_id: UUID = field(name="thread")
    name: Name = field(name="message_id")
    position: Count
    role: Speaker
    author: Short = field(name="name")
    content: str | list[str | dict[str, Any]] | None
    tool_calls: list[dict[str, Any]] | None
    tool_call_id: Short
    scope: Short
    created_at: Time
    received_at: Time
    awaits_consolidation: bool
    withheld: bool
    off_record: bool
    revises: Short
    copy_of: UUID | None
    fingerprint: UUID | None = field(name="digest")  # only where the content no longer gives it

    def as_sent(self) -> NewMessage:
        return NewMessage(
            id=self.name,
            role=self.role,
            content=self.content,
            name=self.author,
            tool_calls=self.tool_calls,
            tool_call_id=self.tool_call_id,
        )


class Piece(Struct, kw_only=True):
    thread_id: UUID = field(name="thread")
    body: bytes | None
    message_id: UUID | None = field(name="message")


class Checkpoint(Authored, kw_only=True):
    thread_id: UUID = field(name="thread")
    namespace: str
    name: Name = field(name="checkpoint_id")
    parent_name: Short = field(name="parent_id")
    position: Large
    run_id: Short
    schema_version: Count
    metadata: dict[str, Any]
    packed_state: bytes = field(name="state")
    frame: dict[str, Any] | None
    messages_key: Short
    inherits_wait: bool
    created_at: Time


class Write(Struct, kw_only=True):
    thread_id: UUID = field(name="thread")
    namespace: str
    checkpoint: Name = field(name="checkpoint_id")
    task_id: Short
    task_path: str
    index: Annotated[int, Meta(ge=-(2**31), lt=2**31)]
    channel: Short
    packed_value: bytes = field(name="value")


class TaskEvent(Authored, kw_only=True):
    id: UUID
    number: Count
    state_version: Count
    act: work.TaskAct
    assigned: dict[str, Any]
    merged: dict[str, Any]
    reason: str
    operation_id: UUID | None = field(name="operation")
    outcome: Annotated[str, Meta(max_length=16)]
    at: Time


class Lesson(Struct, kw_only=True):
    parts: list[UUID]
    proofs: list[UUID]
    episode_id: UUID | None = field(name="episode")
    procedure_id: UUID | None = field(name="procedure")
    is_first: bool


class Task(Struct, kw_only=True):
    id: UUID
    name: Name = field(name="task_id")
    subject_id: UUID | None = field(name="subject")
    thread_name: Short = field(name="thread_id")
    fingerprint: UUID | None = field(name="digest")
    created_at: Time
    updated_at: Time
    asked_at: Time | None
    state_version: Count
    status: work.TaskStatus
    waits_for: str
    run_id: Short
    schema_version: Count
    owner: Short
    phase: Short
    goal: str
    goal_ref: Reference
    next_action: str
    question: str
    answer: str
    pending_operation_id: UUID | None = field(name="pending_operation")
    artifact_refs: list[Reference]
    external_refs: list[dict[str, Any]]
    scratchpad: dict[str, Any]
    merge_rules: dict[str, work.MergeRule]
    events: list[TaskEvent]
    lesson: Lesson | None


class Attempt(Authored, kw_only=True):
    id: UUID
    number: Small
    outcome: work.Outcome
    started_at: Time
    lease_seconds: Seconds
    lease_ends_at: Time
    lapsed: bool
    heartbeats: Count
    last_heard_at: Time


class Receipt(Authored, kw_only=True):
    id: UUID
    attempt: Small
    outcome: work.Outcome
    body: Any = field(name="receipt")
    source: Annotated[str, Meta(max_length=limits.LABEL_CHARS)]
    late: bool
    disagreed: bool
    at: Time


class Finding(Authored, kw_only=True):
    id: UUID
    attempt: Small
    result: work.Found
    error: Annotated[str, Meta(max_length=40)]
    status: Small | None
    in_flight_until: Time | None
    settled: bool
    at: Time


class Decision(Authored, kw_only=True):
    id: UUID
    ruling: work.Ruling
    reason: str
    version: Count
    receipt: Any
    at: Time


class Operation(Struct, kw_only=True):
    id: UUID
    name: Name = field(name="operation_id")
    subject_id: UUID | None = field(name="subject")
    task_id: UUID | None = field(name="task")
    thread_name: Short = field(name="thread_id")
    action: Name
    arguments: Any
    created_at: Time
    version: Count
    outcome: work.Outcome
    outcome_at: Time
    settled_by: str
    receipt: Any
    retry_allowed: bool
    asked_at: Time | None
    attempts: list[Attempt]
    receipts: list[Receipt]
    findings: list[Finding]
    decisions: list[Decision]


class Artifact(Authored, kw_only=True):
    id: UUID
    name: Name
    subject_id: UUID | None = field(name="subject")
    task_id: UUID | None = field(name="task")
    thread_name: Short = field(name="thread_id")
    size: Annotated[int, Meta(ge=0, le=limits.ARTIFACT_BYTES)]
    sha256: Annotated[str, Meta(pattern=r"\A[0-9a-f]{64}\Z")]
    media_type: Annotated[str, Meta(max_length=255, pattern=r"\A[ -~]*\Z")]
    encoding: Annotated[str, Meta(max_length=16)]
    created_at: Time
    file: str | None  # None if the storage had lost it


class Source(Struct):
    id: UUID
    version: Count


class Snapshot(Struct, kw_only=True):
    id: UUID
    version: Count
    recorded_at: Time
    kind: memory.Kind
    scope: Short
    statement: str
    key: Short
    value: Any
    corrected_fields: list[list[str]]
    preconditions: Any
    pitfalls: Any
    verification: Any
    evidence_kind: memory.EvidenceKind
    confidence: Annotated[float, Meta(ge=0, le=1)] | None
    derived_from: list[Source]
    valid_from: Time
    ends_at: Time | None
    kept_until: Time | None
    valid_to: Time | None
    superseded_by: UUID | None
    standing: memory.Standing
    review_reason: str
    review_after: Time | None
    decided_at: Time | None
    pinned: bool
    metadata: dict[str, Any]


class Version(Snapshot, kw_only=True):
    act: memory.Act
    redacted: bool
    actor_type: ActorType
    actor_id: UUID | None


class Evidence(Struct, kw_only=True):
    id: UUID
    kind: memory.EvidenceKind
    ref: Reference
    thread_name: Short = field(name="thread_id")
    message_name: Short = field(name="message_id")
    message_id: UUID | None = field(name="message")
    quote: str
    verified: bool
    cited_by_bound_actor: bool = field(name="cited_by_bound_key")
    statement: str
    external_id: Short
    holds_from: Time
    said_at: Time
    recorded_at: Time
    identity: UUID = field(name="occasion")
    # What was claimed: what this version claims, or else something known only by its hash.
    supports: Count | None = field(name="version")
    fingerprint: UUID | None = field(name="digest")


class Feedback(Struct, kw_only=True):
    verdict: Annotated[str, Meta(max_length=16)]
    reason: str


class Memory(Snapshot, kw_only=True):
    subject_id: UUID | None = field(name="subject")
    external_id: Short
    line: UUID  # the id of the line's first memory
    line_of_key: bool  # the line is that of this memory's key
    asserted_at: Time
    corrected_at: Time | None
    copy_of: list[UUID]
    created_at: Time
    put_at: Time | None  # for a store item's value
    versions: list[Version]
    evidence: list[Evidence]
    feedback: Feedback | None = field(name="mem0", default=None)

    @property
    def rests_on(self) -> set[UUID]:
        """The memories whose words it may hold."""
        sources = (source.id for version in self.versions for source in version.derived_from)
        return {*self.copy_of, *sources}


class StoreItem(Struct, kw_only=True):
    subject_id: UUID | None = field(name="subject")
    private: bool
    namespace: Annotated[list[Short], Meta(max_length=limits.STORE_NAMESPACE_LABELS)]
    key: Short
    indexed_fields: list[str] | None = field(name="index")
    ttl_seconds: Seconds | None
    created_at: Time
    namespace_created_at: Time
    memories: Annotated[list[Memory], Meta(min_length=1)]


class Dispute(Authored, kw_only=True):
    id: UUID
    held_id: UUID = field(name="held")
    challenger_id: UUID | None = field(name="challenger")
    cause_id: UUID | None = field(name="cause")
    request: memory.Request
    ground: memory.Ground
    effective_at: Time | None
    opened_at: Time
    closed_at: Time | None
    verdict: str

    @property
    def sides(self) -> list[UUID]:
        return [id for id in (self.held_id, self.challenger_id, self.cause_id) if id]
