from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import Q
from django.utils import timezone

from agents.access.models import Authored, InWorkspace, Subject
from agents.core import limits
from agents.core.columns import ExactJSON
from agents.core.models import Erasable, Row, hidden_rows_index, one_of
from agents.execution.vocabulary import FINISHED, TaskAct, TaskStatus, WaitsFor


class Task(InWorkspace, Erasable):
    """A piece of an agent's work. The API calls its name `task_id`."""

    name = models.CharField(max_length=limits.NAME_CHARS)
    subject = models.ForeignKey(Subject, models.PROTECT, null=True, related_name="tasks")
    thread_name = models.CharField(max_length=limits.NAME_CHARS, blank=True)  # may not be stored
    fingerprint = models.UUIDField(null=True)  # of the request that created it
    created_at = models.DateTimeField(default=timezone.now)
    updated_at = models.DateTimeField(default=timezone.now)
    asked_at = models.DateTimeField(null=True)  # since when it needs a person
    state_version = models.PositiveIntegerField(default=0)
    last_event = models.PositiveIntegerField(default=0)

    # Its state, which only `tasks.journal` writes.
    status = models.CharField(max_length=16, choices=TaskStatus.choices, default=TaskStatus.QUEUED)
    waits_for = models.CharField(max_length=16, choices=WaitsFor.choices, blank=True)
    run_id = models.CharField(max_length=limits.NAME_CHARS, blank=True)
    schema_version = models.PositiveIntegerField(default=1)
    owner = models.CharField(max_length=limits.NAME_CHARS, blank=True)
    phase = models.CharField(max_length=limits.NAME_CHARS, blank=True)
    goal = models.TextField(blank=True)
    goal_ref = models.CharField(max_length=limits.REFERENCE_CHARS, blank=True)
    next_action = models.TextField(blank=True)
    question = models.TextField(blank=True)
    answer = models.TextField(blank=True)
    pending_operation = models.ForeignKey("Operation", models.SET_NULL, null=True, related_name="+")
    artifact_refs = ArrayField(models.CharField(max_length=limits.REFERENCE_CHARS), default=list)
    external_refs = ExactJSON(default=list)
    scratchpad = ExactJSON(default=dict)
    merge_rules = ExactJSON(default=dict)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["workspace", "name"], condition=Q(erasure_id=None), name="task_name"
            ),
            one_of("task_status", "status", TaskStatus),
            models.CheckConstraint(
                name="only_waiting_tasks_wait",
                condition=Q(status=TaskStatus.WAITING, waits_for__in=WaitsFor.values)
                | (~Q(status=TaskStatus.WAITING) & Q(waits_for="")),
            ),
        ]
        indexes = [
            models.Index(fields=["workspace", "id"], name="task_by_age"),
            models.Index(fields=["workspace", "status", "id"], name="task_by_status"),
            models.Index(fields=["workspace", "thread_name"], name="task_by_thread"),
            models.Index(fields=["run_id"], condition=~Q(run_id=""), name="task_by_run"),
            models.Index(fields=["owner"], condition=~Q(owner=""), name="task_by_owner"),
            models.Index(
                fields=["workspace", "asked_at"],
                condition=Q(asked_at__isnull=False),
                name="task_asking",
            ),
            hidden_rows_index("task_hidden"),
        ]

    @property
    def is_finished(self) -> bool:
        return self.status in FINISHED


class TaskEvent(InWorkspace, Authored, Row):
    """One step of a task's journal. Applied in order, the events give its state."""

    task = models.ForeignKey(Task, models.CASCADE, related_name="events", db_index=False)
    number = models.PositiveIntegerField()
    state_version = models.PositiveIntegerField()  # after it
    act = models.CharField(max_length=16, choices=TaskAct.choices)
    assigned = ExactJSON(default=dict)  # by path, such as scratchpad.step_count
    merged = ExactJSON(default=dict)
    reason = models.TextField(blank=True)
    operation = models.ForeignKey("Operation", models.SET_NULL, null=True, related_name="+")
    outcome = models.CharField(max_length=16, blank=True)  # what that operation's became
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["task", "number"], name="task_event_number"),
            one_of("task_event_act", "act", TaskAct),
        ]
