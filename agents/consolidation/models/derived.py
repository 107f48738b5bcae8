"""What has been derived already. These rows hold ids and keyed hashes, and outlive the records."""

from django.contrib.postgres.fields import ArrayField
from django.contrib.postgres.indexes import GinIndex
from django.db import models

from agents.access.models import InWorkspace, Subject
from agents.core.models import Row
from agents.execution.models import Task


class Proposal(InWorkspace, Row):
    """A general fact or a procedure that was put to a person, and is not put to them again."""

    subject = models.ForeignKey(Subject, models.CASCADE, null=True, related_name="+")
    idea = models.UUIDField(db_index=True)  # the same in any wording
    record_id = models.UUIDField(db_index=True)


class Lesson(InWorkspace):
    """What was drawn from one verified task."""

    task = models.OneToOneField(Task, models.CASCADE, primary_key=True, related_name="+")
    parts = ArrayField(models.UUIDField())  # the operations and artifacts that were read
    proofs = ArrayField(models.UUIDField())  # those of them that verify the result
    episode_id = models.UUIDField(null=True, db_index=True)
    procedure_id = models.UUIDField(null=True, db_index=True)
    is_first = models.BooleanField(default=False)  # the procedure has this task's words

    class Meta:
        indexes = [GinIndex(fields=["parts"], name="lesson_by_part")]
