from django.contrib.postgres.fields import ArrayField
from django.contrib.postgres.indexes import GinIndex
from django.db import models

from agents.access.models import InWorkspace, Workspace
from agents.core.models import Row, one_of
from agents.threads.models import Thread


class Archive(InWorkspace, Row):
    """What was moved out of a thread. It is written whole, and deleted whole."""

    thread = models.OneToOneField(Thread, models.CASCADE, related_name="archive")
    messages = models.PositiveIntegerField(default=0)
    checkpoints = models.PositiveIntegerField(default=0)
    stored_bytes = models.PositiveBigIntegerField(default=0)
    oldest_spare = models.DateTimeField(null=True)  # of the checkpoints that retention may delete

    class Meta:
        indexes = [models.Index(fields=["workspace", "oldest_spare"], name="archive_by_expiry")]


class Table(models.TextChoices):
    MESSAGES = "messages"
    CHECKPOINTS = "checkpoints"
    WRITES = "writes"
    PIECES = "pieces"


class Chunk(Row):
    """Some rows of one table, compressed: see `chunks`."""

    archive = models.ForeignKey(Archive, models.CASCADE, related_name="chunks", db_index=False)
    table = models.CharField(max_length=16, choices=Table.choices)
    number = models.PositiveIntegerField()
    format = models.PositiveSmallIntegerField()
    body = models.BinaryField()
    keys = ArrayField(models.UUIDField())  # by which a caller may ask for one of the rows

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["archive", "table", "number"], name="chunk_place"),
            one_of("chunk_table", "table", Table),
        ]
        indexes = [GinIndex(fields=["keys"], name="chunk_keys")]


class Round(models.Model):
    """How far the schedule has come in going round a workspace's threads."""

    workspace = models.OneToOneField(Workspace, models.CASCADE, primary_key=True, related_name="+")
    after = models.UUIDField(null=True)  # the last thread that it looked at
