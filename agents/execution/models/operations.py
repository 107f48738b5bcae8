from django.db import models
from django.db.models import Q

from agents.access.models import Authored, InWorkspace, Subject
from agents.core import limits
from agents.core.columns import ExactJSON
from agents.core.models import Erasable, Row, hidden_rows_index, one_of
from agents.execution.models.tasks import Task
from agents.execution.vocabulary import DEFINITE, Found, Outcome, Ruling, SettledBy


class Operation(InWorkspace, Erasable):
    """One external effect. The API calls its name `operation_id`. Its times are the database's."""

    name = models.CharField(max_length=limits.NAME_CHARS)
    action = models.CharField(max_length=limits.NAME_CHARS)
    arguments = ExactJSON(null=True)
    fingerprint = models.UUIDField()  # a keyed hash of the action and the arguments
    subject = models.ForeignKey(Subject, models.PROTECT, null=True, related_name="operations")
    task = models.ForeignKey(Task, models.CASCADE, null=True, related_name="operations")
    thread_name = models.CharField(max_length=limits.NAME_CHARS, blank=True)  # may not be stored
    created_at = models.DateTimeField()

    version = models.PositiveIntegerField(default=0)
    outcome = models.CharField(max_length=16, choices=Outcome.choices, default=Outcome.PENDING)
    outcome_at = models.DateTimeField()
    settled_by = models.CharField(max_length=16, choices=SettledBy.choices, blank=True)
    receipt = ExactJSON(null=True)  # the one that a replay gets
    attempt_count = models.PositiveSmallIntegerField(default=0)
    retry_allowed = models.BooleanField(default=False)
    # In doubt, or a check found that it failed and nobody has said whether it may be retried.
    asked_at = models.DateTimeField(null=True)
    next_check_at = models.DateTimeField(null=True)
    check_count = models.PositiveIntegerField(default=0)  # since it became unknown

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["workspace", "name"], condition=Q(erasure_id=None), name="operation_name"
            ),
            one_of("operation_outcome", "outcome", Outcome),
            models.CheckConstraint(
                name="only_failures_are_retried",
                condition=Q(retry_allowed=False) | Q(outcome=Outcome.FAILED),
            ),
            models.CheckConstraint(
                name="definite_outcomes_have_grounds",
                condition=Q(outcome__in=DEFINITE, settled_by__in=SettledBy.values)
                | (~Q(outcome__in=DEFINITE) & Q(settled_by="")),
            ),
        ]
        indexes = [
            models.Index(fields=["workspace", "id"], name="operation_by_age"),
            models.Index(fields=["workspace", "outcome", "id"], name="operation_by_outcome"),
            models.Index(fields=["workspace", "thread_name"], name="operation_by_thread"),
            models.Index(fields=["fingerprint", "outcome"], name="operation_by_intent"),
            models.Index(fields=["workspace", "action"], name="operation_by_action"),
            models.Index(
                fields=["workspace", "asked_at"],
                condition=Q(asked_at__isnull=False),
                name="operation_asking",
            ),
            models.Index(
                fields=["next_check_at"],
                condition=Q(next_check_at__isnull=False),
                name="operation_to_check",
            ),
            hidden_rows_index("operation_hidden"),
        ]


class Attempt(InWorkspace, Authored, Row):
    """One permission to carry the effect out."""

    operation = models.ForeignKey(
        Operation, models.CASCADE, related_name="attempts", db_index=False
    )
    number = models.PositiveSmallIntegerField()
    token_hash = models.CharField(max_length=64)
    outcome = models.CharField(max_length=16, choices=Outcome.choices, default=Outcome.PENDING)
    started_at = models.DateTimeField()
    lease = models.DurationField()
    lease_ends_at = models.DateTimeField()
    lapsed = models.BooleanField(default=False)  # the lease ended with no receipt
    heartbeats = models.PositiveIntegerField(default=0)
    # Its agent's last sign of life, even after the lease. The request may have left this late.
    last_heard_at = models.DateTimeField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["operation", "number"], name="attempt_number"),
            models.UniqueConstraint(
                fields=["operation"], condition=Q(outcome=Outcome.PENDING), name="one_live_attempt"
            ),
            one_of("attempt_outcome", "outcome", Outcome),
        ]
        indexes = [
            models.Index(
                fields=["lease_ends_at"], condition=Q(outcome=Outcome.PENDING), name="attempt_live"
            ),
            models.Index(
                fields=["workspace", "started_at"], condition=Q(lapsed=True), name="attempt_lapsed"
            ),
        ]


class Receipt(InWorkspace, Authored, Row):
    """What an agent or a check said about an attempt. None is ever dropped."""

    operation = models.ForeignKey(Operation, models.CASCADE, related_name="receipts")
    attempt = models.PositiveSmallIntegerField()
    outcome = models.CharField(max_length=16, choices=Outcome.choices)
    body = ExactJSON(null=True)
    source = models.CharField(max_length=limits.LABEL_CHARS)
    fingerprint = models.UUIDField()
    late = models.BooleanField()  # its attempt was no longer pending
    disagreed = models.BooleanField(default=False)  # with what was believed when it came
    at = models.DateTimeField()

    class Meta:
        indexes = [
            models.Index(
                fields=["workspace", "at"],
                condition=Q(outcome=Outcome.UNKNOWN),
                name="receipt_unknown",
            )
        ]


class Finding(InWorkspace, Authored, Row):
    """One look at the receiver. A look that settles something also leaves a receipt."""

    operation = models.ForeignKey(Operation, models.CASCADE, related_name="findings")
    attempt = models.PositiveSmallIntegerField()
    result = models.CharField(max_length=16, choices=Found.choices)
    error = models.CharField(max_length=40, blank=True)  # a code, from `checks.asking`
    status = models.PositiveSmallIntegerField(null=True)  # of the HTTP answer
    in_flight_until = models.DateTimeField(null=True)  # None if nobody knows
    settled = models.BooleanField(default=False)
    at = models.DateTimeField()

    class Meta:
        constraints = [one_of("finding_result", "result", Found)]


class Decision(InWorkspace, Authored, Row):
    operation = models.ForeignKey(Operation, models.CASCADE, related_name="decisions")
    ruling = models.CharField(max_length=16, choices=Ruling.choices)
    reason = models.TextField()
    version = models.PositiveIntegerField()  # of the operation, as the decider saw it
    receipt = ExactJSON(null=True)
    at = models.DateTimeField()

    class Meta:
        constraints = [one_of("decision_ruling", "ruling", Ruling)]
