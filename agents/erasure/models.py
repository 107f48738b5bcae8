from django.db import models
from django.utils import timezone

from agents.access.models import Authored, InWorkspace
from agents.core.models import Row, one_of
from agents.jobs.models import Job, Status


class TargetType(models.TextChoices):
    MEMORY = "memory"
    MESSAGE = "message"
    THREAD = "thread"
    SUBJECT = "subject"
    TASK = "task"
    OPERATION = "operation"
    ARTIFACT = "artifact"


class Erasure(InWorkspace, Authored, Row):
    """The receipt of an erasure: what kind of thing, how much, who and when. Never what."""

    target_type = models.CharField(max_length=16, choices=TargetType.choices)
    target_id = models.UUIDField()
    subject_id = models.UUIDField(null=True)
    counts = models.JSONField(default=dict)
    created_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [one_of("erasure_target_type", "target_type", TargetType)]
        indexes = [models.Index(fields=["workspace", "id"], name="erasure_by_age")]

    @property
    def status(self) -> str:
        if self.finished_at:
            return "done"
        has_failed = Job.objects.filter(target_id=self.id, status=Status.FAILED).exists()
        return "failed" if has_failed else "pending"


class Tombstone(InWorkspace, Row):
    """Stands for an erased thing. The id is that thing's own, or a keyed hash of its name."""

    erasure = models.ForeignKey(Erasure, models.CASCADE, related_name="+", db_index=False)
    subject_id = models.UUIDField(null=True)
