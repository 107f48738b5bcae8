from datetime import datetime
from typing import Any, Literal

from memoryadmin_client.models._base import Model, Party
from memoryadmin_client.models._operations import OperationInBrief, OperationOutcome

TaskStatus = Literal["queued", "running", "waiting", "completed", "failed", "cancelled"] | str
MergeRule = Literal["append", "union", "add"] | str


class ExternalRef(Model):
    kind: str
    id: str
    version: str | None


class Task(Model):
    id: str
    task_id: str
    subject_id: str | None
    thread_id: str | None
    state_version: int
    status: TaskStatus
    waits_for: Literal["operation", "person", "other"] | str | None
    verified: bool | None
    """If completed: whether a receipt or an artifact backs that."""
    run_id: str | None
    schema_version: int
    owner: str | None
    phase: str | None
    goal: str | None
    goal_ref: str | None
    next_action: str | None
    question: str | None
    answer: str | None
    pending_operation: OperationInBrief | None
    artifact_refs: list[str]
    external_refs: list[ExternalRef]
    scratchpad: dict[str, Any]
    merge_rules: dict[str, MergeRule]
    created_at: datetime
    updated_at: datetime


class TaskEvent(Model):
    number: int
    state_version: int
    act: Literal["created", "updated", "transition", "answered", "operation"] | str
    assigned: dict[str, Any]
    merged: dict[str, Any]
    reason: str | None
    operation_uid: str | None
    outcome: OperationOutcome | None
    at: datetime
    actor: Party


class Obstacle(Model):
    code: str
    detail: str


class ArtifactState(Model):
    ref: str
    condition: Literal["intact", "changed", "missing", "unchecked"] | str


class ObjectState(ExternalRef):
    condition: Literal["current", "changed", "gone", "unchecked"] | str
    current_version: str | None
    why_unchecked: str | None


class ResumeCheck(Model):
    can_resume: bool
    obstacles: list[Obstacle]
    state_version: int
    status: TaskStatus
    next_action: str | None
    schema_version: int
    schema_condition: Literal["understood", "not_understood", "unchecked"] | str
    artifacts: list[ArtifactState]
    external_objects: list[ObjectState]
    unresolved_operations: list[OperationInBrief]
