"""The log of consolidation. It points into messages and at records, and holds no text."""

from django.db import models
from django.db.models import Q
from django.utils import timezone

from agents.access.models import InWorkspace, Subject
from agents.consolidation.vocabulary import Fallback, Outcome, RunStatus, Skipped, Stage, Trigger
from agents.core.models import Erasable, Row, hidden_rows_index, one_of
from agents.memory.models import Record
from agents.threads.models import Message, Thread


class Run(InWorkspace, Erasable):
    """One pass over some of a thread's messages, or one derivation."""

    subject = models.ForeignKey(
        Subject, models.CASCADE, null=True, related_name="+", db_index=False
    )
    thread = models.ForeignKey(Thread, models.CASCADE, null=True, related_name="+", db_index=False)
    trigger = models.CharField(max_length=16, choices=Trigger.choices)
    status = models.CharField(max_length=16, choices=RunStatus.choices, default=RunStatus.RUNNING)
    stage = models.CharField(max_length=16, choices=Stage.choices)  # the last that it reached
    error = models.CharField(max_length=200, blank=True)
    messages = models.PositiveIntegerField(default=0)
    counts = models.JSONField(default=dict)  # by outcome

    model = models.TextField(blank=True)
    fallback = models.CharField(max_length=16, choices=Fallback.choices, blank=True)
    input_tokens = models.PositiveBigIntegerField(default=0)
    output_tokens = models.PositiveBigIntegerField(default=0)
    cost = models.DecimalField(max_digits=20, decimal_places=8, null=True)

    started_at = models.DateTimeField(default=timezone.now)
    lease_until = models.DateTimeField(null=True)  # after it, a running run is presumed dead
    finished_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            one_of("run_status", "status", RunStatus),
            models.UniqueConstraint(
                fields=["subject"], condition=Q(status=RunStatus.RUNNING), name="one_run_at_a_time"
            ),
        ]
        indexes = [
            models.Index(fields=["workspace", "id"], name="run_by_age"),
            models.Index(fields=["subject", "id"], name="run_by_subject"),
            models.Index(fields=["thread", "id"], name="run_by_thread"),
            models.Index(fields=["started_at"], name="run_by_start"),
            hidden_rows_index("run_hidden"),
        ]


class Decision(InWorkspace, Row):
    """What a run made of a stretch of a message. It goes when its message or its record does."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="decisions")
    message = models.ForeignKey(Message, models.CASCADE, null=True, related_name="+")
    start = models.PositiveIntegerField(default=0)
    stop = models.PositiveIntegerField(default=0)
    outcome = models.CharField(max_length=16, choices=Outcome.choices)
    reason = models.CharField(max_length=16, choices=Skipped.choices, blank=True)
    by_model = models.BooleanField(default=False)
    record = models.ForeignKey(Record, models.CASCADE, null=True, related_name="+")
    other_id = models.UUIDField(null=True)  # the record that it replaced or disputes

    class Meta:
        constraints = [
            one_of("decision_outcome", "outcome", Outcome),
            models.CheckConstraint(
                name="a_reason_or_a_record",
                condition=Q(outcome=Outcome.SKIPPED, reason__in=Skipped.values, record=None)
                | ~Q(outcome=Outcome.SKIPPED) & Q(reason="", record__isnull=False),
            ),
        ]
