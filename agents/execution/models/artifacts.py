from django.db import models
from django.utils import timezone

from agents.access.models import Authored, InWorkspace, Subject
from agents.core import limits
from agents.core.models import Erasable, hidden_rows_index
from agents.execution.models.tasks import Task


class Artifact(InWorkspace, Authored, Erasable):
    """A file in Django's storage. It never changes."""

    name = models.CharField(max_length=limits.NAME_CHARS)
    subject = models.ForeignKey(Subject, models.PROTECT, null=True, related_name="artifacts")
    task = models.ForeignKey(Task, models.CASCADE, null=True, related_name="artifacts")
    thread_name = models.CharField(max_length=limits.NAME_CHARS, blank=True)  # may not be stored
    size = models.PositiveBigIntegerField()
    sha256 = models.CharField(max_length=64)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [
            models.Index(fields=["workspace", "id"], name="artifact_by_age"),
            models.Index(fields=["workspace", "thread_name"], name="artifact_by_thread"),
            hidden_rows_index("artifact_hidden"),
        ]
