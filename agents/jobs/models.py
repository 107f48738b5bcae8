from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from agents.access.models import InWorkspace
from agents.core.models import Row, one_of


class Status(models.TextChoices):
    QUEUED = "queued", _("Queued")
    RUNNING = "running", _("Running")
    SUCCEEDED = "succeeded", _("Done")
    FAILED = "failed", _("Failed")


UNFINISHED = [Status.QUEUED, Status.RUNNING]


class Job(InWorkspace, Row):
    """Work to do on one object. It names the object by id and never holds its text."""

    kind = models.CharField(max_length=40)
    target_id = models.UUIDField()
    status = models.CharField(max_length=16, choices=Status.choices, default=Status.QUEUED)
    attempts = models.PositiveSmallIntegerField(default=0)
    # Queued: the earliest start. Running: when the worker is presumed dead.
    due_at = models.DateTimeField(default=timezone.now)
    claim = models.UUIDField(null=True)  # tells the running attempt from one presumed dead
    error = models.CharField(max_length=200, blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [one_of("job_status", "status", Status)]
        indexes = [
            models.Index(fields=["due_at"], condition=Q(status__in=UNFINISHED), name="job_due"),
            models.Index(
                fields=["kind", "workspace", "due_at"],
                condition=Q(status=Status.QUEUED),
                name="job_in_turn",
            ),
            models.Index(fields=["workspace", "status", "id"], name="job_by_status"),
            models.Index(fields=["target_id"], name="job_by_target"),
        ]


class Heartbeat(models.Model):
    """One row, renewed by each sweep. A fresh one proves that beat, Redis and a worker all run."""

    at = models.DateTimeField()
