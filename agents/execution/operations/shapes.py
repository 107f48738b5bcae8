"""What the routes of operations take and give."""

from typing import Any

from rest_framework import serializers

from agents.access.shapes import Party, SubjectName
from agents.core import limits
from agents.core.fields import (
    BoundedJSON,
    BoundedText,
    Instant,
    Name,
    OrNull,
    Paging,
    Shape,
    Strict,
)
from agents.execution.vocabulary import DEFINITE, Found, Outcome, Ruling, SettledBy

_REPORTED = [outcome.value for outcome in (*DEFINITE, Outcome.UNKNOWN)]


class Lease(serializers.FloatField):
    def __init__(self, **options: Any) -> None:
        super().__init__(min_value=0.1, max_value=limits.LEASE_MAX.total_seconds(), **options)

    def to_internal_value(self, data: Any) -> float:
        if isinstance(data, bool | str):  # "nan" would pass both bounds.
            self.fail("invalid")
        return super().to_internal_value(data)


class InFlight(serializers.IntegerField):
    def __init__(self, **options: Any) -> None:
        super().__init__(
            min_value=0,
            max_value=int(limits.IN_FLIGHT_MAX.total_seconds()),
            allow_null=True,
            help_text="The longest that a request can take to show at the receiver. "
            "Without it, finding nothing never settles anything.",
            **options,
        )


class Intent(Strict):
    example = {
        "operation_id": "ticket-for-order-1042",
        "action": "create_ticket",
        "arguments": {"title": "Order 1042 arrived damaged"},
    }

    operation_id = Name(source="operation", help_text="The same on every replay of this effect.")
    action = Name()
    arguments = BoundedJSON(max_bytes=limits.ARGUMENTS_BYTES, allow_null=True, default=dict)
    lease_seconds = Lease(default=limits.LEASE.total_seconds())
    task_id = Name(source="task", required=False, allow_null=True, help_text="Created if new.")
    thread_id = Name(source="thread", required=False, allow_null=True)
    subject_id = Name(source="subject", required=False, allow_null=True)
    refuse_similar = serializers.BooleanField(
        default=False, help_text="Answer 409, and start nothing, where there would be a warning."
    )


class Heartbeat(Strict):
    attempt_token = Name()
    lease_seconds = Lease(required=False, help_text="From now. Default: as at the start.")


class NewReceipt(Strict):
    attempt_token = Name(required=False, allow_null=True, help_text="A check needs none.")
    outcome = serializers.ChoiceField(_REPORTED, help_text="`failed`: known to have had no effect.")
    receipt = BoundedJSON(max_bytes=limits.RECEIPT_BYTES, required=False, allow_null=True)
    source = BoundedText(  # type: ignore[assignment]
        max_length=limits.LABEL_CHARS, default="agent", help_text="`check`, or any label."
    )
    attempt = serializers.IntegerField(
        min_value=1, required=False, help_text="For a check: which attempt. Default: the latest."
    )


class Absence(Strict):
    looked_at = Instant(help_text="The `as_of` of an answer that came before you looked.")
    in_flight_seconds = InFlight(required=False)
    attempt = serializers.IntegerField(
        min_value=1, required=False, help_text="Default: the latest."
    )


class Reasoned(Strict):
    version = serializers.IntegerField(min_value=1)
    reason = BoundedText(max_length=limits.REASON_CHARS)


class OperationResolution(Reasoned):
    outcome = serializers.ChoiceField([outcome.value for outcome in DEFINITE])
    receipt = BoundedJSON(
        max_bytes=limits.RECEIPT_BYTES,
        required=False,
        allow_null=True,
        help_text="What a replay gets, such as the ticket's number.",
    )
    allow_retry = serializers.BooleanField(default=False, help_text="Also do what `retry/` does.")


class Permit(Reasoned):
    allow = serializers.BooleanField(default=True, help_text="False refuses or withdraws a permit.")


class OperationFilter(Paging):
    operation_id = Name(source="operation", required=False)
    outcome = serializers.ChoiceField(Outcome.values, required=False)
    action = Name(required=False)
    task_id = Name(source="task", required=False)
    thread_id = Name(source="thread", required=False)
    subject_id = Name(source="subject", required=False)
    needs_person = serializers.BooleanField(required=False, help_text="It is in the Inbox.")


class Operation(Shape):
    id = serializers.UUIDField()
    operation_id = Name(source="name")
    version = serializers.IntegerField()
    action = Name()
    arguments = serializers.JSONField(allow_null=True)
    outcome = serializers.ChoiceField(Outcome.values)
    outcome_at = Instant()
    settled_by = OrNull(help_text=", ".join(SettledBy.values))
    receipt = serializers.JSONField(allow_null=True)
    attempt = serializers.IntegerField(source="attempt_count", help_text="The latest one's number.")
    retry_allowed = serializers.BooleanField()
    next_check_at = Instant(allow_null=True)
    task_id = Name(source="task.name", allow_null=True)
    thread_id = OrNull(source="thread_name")
    subject_id = SubjectName()
    created_at = Instant()


class Attempt(Shape):
    number = serializers.IntegerField()
    outcome = serializers.ChoiceField(Outcome.values)
    started_at = Instant()
    lease_ends_at = Instant()
    lapsed = serializers.BooleanField(help_text="The lease ended with no receipt.")
    heartbeats = serializers.IntegerField()
    actor = Party(source="*")


class Receipt(Shape):
    attempt = serializers.IntegerField()
    outcome = serializers.ChoiceField(_REPORTED)
    receipt = serializers.JSONField(source="body", allow_null=True)
    source = serializers.CharField()  # type: ignore[assignment]
    late = serializers.BooleanField()
    disagreed = serializers.BooleanField()
    at = Instant()
    actor = Party(source="*")


class Finding(Shape):
    attempt = serializers.IntegerField()
    result = serializers.ChoiceField(Found.values)
    error = OrNull()
    status = serializers.IntegerField(allow_null=True, help_text="Of the receiver's HTTP answer.")
    in_flight_until = Instant(allow_null=True)
    settled = serializers.BooleanField()
    at = Instant()
    actor = Party(source="*")


class Decision(Shape):
    ruling = serializers.ChoiceField(Ruling.values)
    reason = serializers.CharField()
    version = serializers.IntegerField(help_text="The one that the decider saw.")
    receipt = serializers.JSONField(allow_null=True)
    at = Instant()
    actor = Party(source="*")


class OperationInFull(Operation):
    attempts = Attempt(many=True, source="history.attempts")
    receipts = Receipt(many=True, source="history.receipts")
    findings = Finding(many=True, source="history.findings")
    decisions = Decision(many=True, source="history.decisions")


class Similar(Shape):
    code = serializers.CharField(default="similar_unresolved")
    id = serializers.UUIDField()
    operation_id = Name(source="name")
    outcome = serializers.ChoiceField(Outcome.values)


class Start(Operation):
    execute = serializers.BooleanField(help_text="Carry the effect out only if this is true.")
    attempt_token = serializers.CharField(allow_null=True, help_text="Not shown again.")
    warnings = Similar(
        many=True, source="similar", help_text="Unresolved ones with this action and arguments."
    )
    as_of = Instant(help_text="The database's time.")
