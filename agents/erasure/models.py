from django.db import models
from django.db.models import Q
from django.utils import timezone

from agents.access.models import Authored, InWorkspace, Workspace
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
    CONTEXT = "context"
    WORKSPACE = "workspace"


class Erasure(Authored, Row):
    """The receipt of an erasure: what kind of thing, how much, who and when. Never what."""

    # None for a workspace's own, which outlives it.
    workspace = models.ForeignKey(
        Workspace, models.CASCADE, null=True, related_name="+", db_index=False
    )
    key_hash = models.CharField(max_length=64, blank=True, db_default="")  # who may then read it
    part_of = models.UUIDField(null=True)  # the erasure or the undone import that it went with
    target_type = models.CharField(max_length=16, choices=TargetType.choices)
    target_id = models.UUIDField()
    subject_id = models.UUIDField(null=True)
    counts = models.JSONField(default=dict)
    created_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            one_of("erasure_target_type", "target_type", TargetType),
            models.CheckConstraint(
                name="erasure_outlives_only_its_target",
                condition=Q(workspace=None, target_type=TargetType.WORKSPACE)
                | Q(workspace__isnull=False) & ~Q(target_type=TargetType.WORKSPACE),
            ),
        ]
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


class ErasedWords(InWorkspace, Row):
    """Stands for the words of an erased statement, or of an erased or withheld message."""

    owner = models.UUIDField()  # a keyed hash of its subject's name
    wording = models.UUIDField()  # and one of the words
    erased_at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["owner", "wording"], name="erased_words")]
        indexes = [models.Index(fields=["workspace"], name="erased_words_by_workspace")]
