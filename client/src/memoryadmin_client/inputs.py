"""What calls take. These are plain dictionaries and keyword arguments, typed.

A key that is left out is not sent, and `None` is sent as null. The server checks the values.
"""

from collections.abc import Mapping, Sequence
from datetime import date, datetime
from os import PathLike
from typing import IO, Any, Literal
from uuid import UUID

from typing_extensions import NotRequired, Required, TypedDict

from memoryadmin_client.models import (
    EvidenceKind,
    ExternalRef,
    Kind,
    MergeRule,
    MessageRole,
    Source,
    Tokenizer,
)

Id = str | UUID
"""An id that the server gave."""

File = str | PathLike[str] | IO[bytes]
"""A path, or a file that is open in binary mode."""

Moment = datetime | date | str
"""A time, a date or ISO 8601 text. Without a zone it is UTC."""


class NewMessage(TypedDict, total=False):
    role: Required[MessageRole]
    content: str | Sequence[str | Mapping[str, Any]] | None
    id: str | None
    """Unique in the thread. With it, sending the message again is harmless."""
    name: str | None
    created_at: Moment | None
    tool_calls: Sequence[Mapping[str, Any]] | None
    tool_call_id: str | None


class NewEvidence(TypedDict, total=False):
    """A message, by `thread_id` and `message_id`, or anything else, by `ref`."""

    thread_id: str | None
    message_id: str | None
    ref: str | None
    quote: str | None


class NewSource(TypedDict):
    id: Id
    version: NotRequired[int]


class RecordFields(TypedDict, total=False):
    kind: Kind
    scope: str | None
    """A path such as `acme/reports`. The record applies there and below."""
    key: str | None
    """Its name in the profile. A key has one value at a time."""
    value: Any
    evidence_kind: EvidenceKind | None
    evidence_ref: str | None
    """`THREAD/MESSAGE`, split at the last slash, or any other reference."""
    evidence: Sequence[NewEvidence] | None
    derived_from: Sequence[Id | NewSource | Source] | None
    confidence: float | None
    valid_from: Moment | None
    """By default, when it was said."""
    valid_to: Moment | None
    review_after: Moment | None
    pinned: bool
    metadata: Mapping[str, Any] | None
    preconditions: str | Sequence[str] | None
    pitfalls: str | Sequence[str] | None
    verification: str | Sequence[str] | None


class MemoryCorrection(RecordFields, total=False):
    statement: str


class Succession(RecordFields, total=False):
    subject_id: str | None
    """Left out: the key's subject, or the cited thread's. None: shared by the workspace."""
    external_id: str | None
    """Your own id for the record, unique per subject."""
    propose: bool
    """Wait for a person's approval."""


class NewMemory(Succession, total=False):
    supersedes: Id | None
    compare: bool | None
    """Merge a repeat in other words, and replace or dispute what this contradicts."""


class ContextOptions(TypedDict, total=False):
    """None leaves an option to the server."""

    scope: str | None
    """By default, the thread's."""
    budget_tokens: int | None
    reserve_tokens: int | None
    """Of the budget, what to leave free, such as for the answer."""
    max_turns: int | None
    """Before the request. A turn begins at a message of the user."""
    keep_tool_results: int | None
    """How many of the newest stay. Older ones are cleared."""
    tool_result_tokens: int | None
    """A larger result becomes an excerpt with the address of an artifact."""
    limit: int | None
    """How many items to recall."""
    rerank: bool | None
    tokenizer: Tokenizer | None
    single_system_message: bool | None


class ErasureTarget(TypedDict, total=False):
    """One of: `memory_id`; `thread_id` and `message_id`; `thread_id`; `subject_id`; `task_id`;
    `operation_id`; `artifact_id`; `context_id`; `workspace`.

    None is refused, so that a missing `message_id` can't come to mean the whole thread.
    """

    memory_id: Id
    thread_id: str
    message_id: str
    subject_id: str
    task_id: str
    operation_id: str
    artifact_id: Id
    context_id: Id
    workspace: str
    """The name of the key's own workspace, all of which is erased. It takes an admin."""
    with_sources: bool
    """With `memory_id`: also the messages that it cites, and the replies that repeat it."""


class NewExternalRef(TypedDict):
    kind: str
    """The `action` of the check that can look it up."""
    id: str
    version: NotRequired[str | None]
    """The one that the task relies on."""


class TaskFields(TypedDict, total=False):
    run_id: str | None
    schema_version: int
    """Yours, for the form of this state."""
    owner: str | None
    phase: str | None
    goal: str | None
    goal_ref: str | None
    next_action: str | None
    artifact_refs: Sequence[Id]
    external_refs: Sequence[NewExternalRef | ExternalRef]
    scratchpad: Mapping[str, Any]
    """Entries that are left out stay, and None removes one of your own."""


class NewTask(TaskFields, total=False):
    subject_id: str | None
    thread_id: str | None
    status: Literal["queued", "running"]
    merge_rules: Mapping[str, MergeRule]
    """For your own entries, such as `{"scratchpad.cost": "add"}`."""


class TaskChange(TaskFields, total=False):
    merge: Mapping[str, Any]
    """By each path's rule: `{"scratchpad.step_count": 1}` adds one."""


class CheckChange(TypedDict, total=False):
    url: str
    headers: Mapping[str, str]
    found_field: str
    version_field: str
    in_flight_seconds: int | None


class StorePut(TypedDict, total=False):
    namespace: Required[Sequence[str]]
    key: Required[str]
    value: Required[Mapping[str, Any] | None]
    """None deletes the item."""
    index: Sequence[str] | None
    """The paths that a search by `query` reads. By default, the whole value."""
    ttl: float | None
    """Minutes to live after the last put or refreshing read."""
    subject_id: str | None
    """By default, the namespace rule decides."""


class StoreGet(TypedDict):
    namespace: Sequence[str]
    key: str
    refresh_ttl: NotRequired[bool]


class StoreSearch(TypedDict, total=False):
    prefix: Sequence[str]
    filter: Mapping[str, Any] | None
    query: str | None
    limit: int
    offset: int
    refresh_ttl: bool


class StoreListing(TypedDict, total=False):
    prefixes: Sequence[Sequence[str]]
    """A namespace must match all of these and of the suffixes. `*` is any label."""
    suffixes: Sequence[Sequence[str]]
    max_depth: int | None
    limit: int
    offset: int


class ImportOptionChanges(TypedDict, total=False):
    """What a file does not say itself. Format, encoding and date order are detected by default."""

    format: str
    subject_id: str | None
    """For whatever names no subject."""
    shared: bool
    """Facts that name no subject are everybody's."""
    scope: str
    """For whatever names no scope."""
    consolidate: bool
    """Whether facts are drawn from the conversations. By default they are."""
    encoding: str
    date_order: Literal["dmy", "mdy", ""]
    timezone: str
    """Of times that name none, such as `Europe/Moscow`. By default, UTC."""


class EvaluationChoices(TypedDict, total=False):
    """What is left out is the suite's own choice or, if it has none, the server's default."""

    budget_tokens: int
    max_turns: int
    """The window of latest turns."""
    limit: int
    """Of recalled items."""
    rerank: bool
    answer: bool
    """Whether the server's LLM answers, if it has one. By default it does."""
    repeats: int
    first: int
    """Only so many of the suite's scenarios."""


class WorkspaceChanges(TypedDict, total=False):
    needs_approval: Sequence[EvidenceKind]
    """New records with these kinds of evidence wait for a person."""
    context_days: int
    checkpoint_days: int | None
    """None: checkpoints are never deleted."""
    archive_after_days: int | None
    """None: threads are archived only by hand."""
