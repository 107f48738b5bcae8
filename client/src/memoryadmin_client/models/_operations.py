from datetime import datetime
from typing import Any, Literal

from pydantic import Field

from memoryadmin_client.models._base import Model, Party

OperationOutcome = Literal["pending", "succeeded", "failed", "unknown", "conflict"] | str


class OperationInBrief(Model):
    id: str
    operation_id: str
    action: str
    outcome: OperationOutcome


class Operation(OperationInBrief):
    """One external effect."""

    version: int
    arguments: Any
    outcome_at: datetime
    settled_by: Literal["receipt", "check", "decision"] | str | None
    receipt: Any
    attempt: int
    """The latest one's number."""
    retry_allowed: bool
    next_check_at: datetime | None
    task_id: str | None
    thread_id: str | None
    subject_id: str | None
    created_at: datetime

    @property
    def idempotency_key(self) -> str:
        """What the receiver knows the effect by. It is the same in every attempt."""
        return self.operation_id


class Similar(Model):
    """Another unresolved operation with the same action and arguments."""

    code: str
    id: str
    operation_id: str
    outcome: OperationOutcome


class Start(Operation):
    execute: bool
    """Carry the effect out only if this is true."""
    attempt_token: str | None = Field(repr=False)
    warnings: list[Similar]
    as_of: datetime


class Attempt(Model):
    number: int
    outcome: OperationOutcome
    started_at: datetime
    lease_ends_at: datetime
    lapsed: bool
    heartbeats: int
    actor: Party


class Receipt(Model):
    attempt: int
    outcome: OperationOutcome
    receipt: Any
    source: str
    late: bool
    disagreed: bool
    at: datetime
    actor: Party


class Finding(Model):
    attempt: int
    result: Literal["found", "not_found", "error"] | str
    error: str | None
    status: int | None
    in_flight_until: datetime | None
    settled: bool
    at: datetime
    actor: Party


class Decision(Model):
    ruling: Literal["succeeded", "failed", "retry_allowed", "retry_refused"] | str
    reason: str
    version: int
    receipt: Any
    at: datetime
    actor: Party


class OperationInFull(Operation):
    """Each list is oldest first."""

    attempts: list[Attempt]
    receipts: list[Receipt]
    findings: list[Finding]
    decisions: list[Decision]


class Check(Model):
    id: str
    action: str
    url: str
    header_names: list[str]
    found_field: str
    version_field: str | None
    in_flight_seconds: int | None
    created_at: datetime
