from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils import timezone

from agents.access.models import Authored, InWorkspace, Subject
from agents.core import limits
from agents.core.models import Erasable, Row, hidden_rows_index
from agents.execution.models.tasks import Task


class Artifact(InWorkspace, Authored, Erasable):
    """A whole file in Django's storage. It never changes."""

    name = models.CharField(max_length=limits.NAME_CHARS)
    subject = models.ForeignKey(Subject, models.PROTECT, null=True, related_name="artifacts")
    # A row that went by cascade would leave its file behind.
    task = models.ForeignKey(Task, models.PROTECT, null=True, related_name="artifacts")
    thread_name = models.CharField(max_length=limits.NAME_CHARS, blank=True)  # may not be stored
    size = models.PositiveBigIntegerField()
    sha256 = models.CharField(max_length=64)
    media_type = models.CharField(max_length=255, default="application/octet-stream")
    created_at = models.DateTimeField(default=timezone.now)

    # How to read it as text. A binary file has none of this.
    encoding = models.CharField(max_length=16, blank=True)
    newline = models.CharField(max_length=1, blank=True)
    lines = models.PositiveBigIntegerField(null=True)
    line_index = ArrayField(models.BigIntegerField(), default=list)  # line ends before each block

    class Meta:
        indexes = [
            models.Index(fields=["workspace", "id"], name="artifact_by_age"),
            models.Index(fields=["workspace", "thread_name"], name="artifact_by_thread"),
            hidden_rows_index("artifact_hidden"),
        ]

    @property
    def is_text(self) -> bool:
        return bool(self.encoding)


class Upload(InWorkspace, Row):
    """A file that may be in the storage, in whole or in part, and is not an artifact yet.

    It names whose it is, since that subject or task may be created only later. An erasure blanks
    the names and leaves the row, because the file may still be arriving.
    """

    subject_name = models.CharField(max_length=limits.NAME_CHARS, blank=True)
    task_name = models.CharField(max_length=limits.NAME_CHARS, blank=True)
    thread_name = models.CharField(max_length=limits.NAME_CHARS, blank=True)
    started_at = models.DateTimeField(default=timezone.now)
    abandoned = models.BooleanField(default=False)  # it can no longer become an artifact
    erasure_id = models.UUIDField(null=True)  # until that erasure has deleted the file
