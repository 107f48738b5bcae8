from collections.abc import Mapping
from typing import Any, Literal

from typing_extensions import Unpack

from memoryadmin_client._binding import Mode, Resource, endpoint, listing
from memoryadmin_client._calls import Call, ask, get, given, pages, patch, post, segment
from memoryadmin_client.inputs import CheckChange, Id, Moment
from memoryadmin_client.models import (
    Check,
    Done,
    Operation,
    OperationInFull,
    OperationOutcome,
    Page,
    Start,
)


class Operations(Resource[Mode]):
    """The ledger of external effects. An agent's side of it is best left to `client.guard`."""

    @endpoint
    def start(
        self,
        operation_id: str,
        *,
        action: str,
        arguments: Any = None,
        lease_seconds: float | None = None,
        task_id: str | None = None,
        thread_id: str | None = None,
        subject_id: str | None = None,
        refuse_similar: bool | None = None,
    ) -> Call[Start]:
        """Record the intent to have an effect. Carry it out only if `execute` is true.

        If that answer is lost, the retry finds the attempt pending, and it ends as unknown.
        """
        body = given(
            arguments=arguments,
            lease_seconds=lease_seconds,
            task_id=task_id,
            thread_id=thread_id,
            subject_id=subject_id,
            refuse_similar=refuse_similar,
        )
        return ask("operations/", Start, {"operation_id": operation_id, "action": action, **body})

    @listing
    def list(
        self,
        *,
        operation_id: str | None = None,
        outcome: OperationOutcome | None = None,
        action: str | None = None,
        task_id: str | None = None,
        thread_id: str | None = None,
        subject_id: str | None = None,
        needs_person: bool | None = None,
        page_size: int | None = None,
    ) -> Call[Page[Operation]]:
        """Operations, newest first. With `needs_person`, those in the Inbox."""
        return pages(
            "operations/",
            Operation,
            page_size,
            operation_id=operation_id,
            outcome=outcome,
            action=action,
            task_id=task_id,
            thread_id=thread_id,
            subject_id=subject_id,
            needs_person=needs_person,
        )

    @endpoint
    def get(self, id: Id) -> Call[OperationInFull]:
        """Read an operation with its attempts, receipts, findings and decisions."""
        return get(f"operations/{segment(id)}/", OperationInFull)

    @endpoint
    def heartbeat(
        self, id: Id, *, attempt_token: str, lease_seconds: float | None = None
    ) -> Call[OperationInFull]:
        """Keep an attempt's lease alive. After the lease has ended, the outcome stays as it is."""
        body = {"attempt_token": attempt_token, **given(lease_seconds=lease_seconds)}
        return ask(f"operations/{segment(id)}/heartbeat/", OperationInFull, body)

    @endpoint
    def add_receipt(
        self,
        id: Id,
        *,
        outcome: Literal["succeeded", "failed", "unknown"],
        receipt: Any = None,
        attempt_token: str | None = None,
        source: str | None = None,
        attempt: int | None = None,
    ) -> Call[OperationInFull]:
        """Report how an attempt ended. The same receipt again changes nothing.

        With `source="check"` it needs no token, and names its `attempt` or means the latest.
        """
        body = given(receipt=receipt, attempt_token=attempt_token, source=source, attempt=attempt)
        body["outcome"] = outcome
        return ask(f"operations/{segment(id)}/receipts/", OperationInFull, body)

    @endpoint
    def report_not_found(
        self,
        id: Id,
        *,
        looked_at: Moment,
        in_flight_seconds: int | None = None,
        attempt: int | None = None,
        idempotency_key: str | None = None,
    ) -> Call[OperationInFull]:
        """Report that you looked for the effect and found nothing.

        `looked_at` is the `as_of` of an answer that came before you looked.
        """
        body = given(in_flight_seconds=in_flight_seconds, attempt=attempt)
        body["looked_at"] = looked_at
        return post(f"operations/{segment(id)}/not-found/", OperationInFull, body, idempotency_key)

    @endpoint
    def check(self, id: Id, *, idempotency_key: str | None = None) -> Call[OperationInFull]:
        """Have a worker run the action's HTTP check now."""
        return post(f"operations/{segment(id)}/check/", OperationInFull, {}, idempotency_key)

    @endpoint
    def resolve(
        self,
        id: Id,
        *,
        version: int,
        outcome: Literal["succeeded", "failed"],
        reason: str,
        receipt: Any = None,
        allow_retry: bool | None = None,
        idempotency_key: str | None = None,
    ) -> Call[OperationInFull]:
        """Decide an unknown outcome or a conflict. For operators."""
        body = given(receipt=receipt, allow_retry=allow_retry)
        body |= {"version": version, "outcome": outcome, "reason": reason}
        return post(f"operations/{segment(id)}/resolve/", OperationInFull, body, idempotency_key)

    @endpoint
    def retry(
        self,
        id: Id,
        *,
        version: int,
        reason: str,
        allow: bool | None = None,
        idempotency_key: str | None = None,
    ) -> Call[OperationInFull]:
        """Allow one more attempt at a failed operation or, with `allow=False`, refuse it.

        An agent may allow one only after its own definite failure.
        """
        body = {"version": version, "reason": reason, **given(allow=allow)}
        return post(f"operations/{segment(id)}/retry/", OperationInFull, body, idempotency_key)


class Checks(Resource[Mode]):
    """How the server asks a receiver whether an effect took place. Admins set them."""

    @endpoint
    def create(
        self,
        action: str,
        *,
        url: str,
        headers: Mapping[str, str] | None = None,
        found_field: str | None = None,
        version_field: str | None = None,
        in_flight_seconds: int | None = None,
        idempotency_key: str | None = None,
    ) -> Call[Check]:
        """Set the check of an action, or of a kind of external object."""
        body = given(
            headers=headers,
            found_field=found_field,
            version_field=version_field,
            in_flight_seconds=in_flight_seconds,
        )
        return post("checks/", Check, {"action": action, "url": url, **body}, idempotency_key)

    @listing
    def list(self, *, page_size: int | None = None) -> Call[Page[Check]]:
        """The checks, without the values of their headers."""
        return pages("checks/", Check, page_size)

    @endpoint
    def update(
        self, id: Id, *, idempotency_key: str | None = None, **fields: Unpack[CheckChange]
    ) -> Call[Check]:
        """Change the fields that you give."""
        return patch(f"checks/{segment(id)}/", Check, fields, idempotency_key)

    @endpoint
    def remove(self, id: Id, *, idempotency_key: str | None = None) -> Call[Done]:
        """Remove a check."""
        return post(f"checks/{segment(id)}/remove/", Done, {}, idempotency_key)
