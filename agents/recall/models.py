from django.db import models
from django.db.models import Q

from agents.access.models import InWorkspace
from agents.core import limits
from agents.memory.models import Record
from agents.threads.models import Message

NO_SPACE = 0


class Passage(InWorkspace):
    """A stretch of a message or a record, as search sees it. It holds no text.

    Where the database has pgvector, the table also has the column `embedding`: see `vectors`.
    """

    owner = models.UUIDField()  # the subject or, for a shared record, the workspace
    message = models.ForeignKey(Message, models.CASCADE, null=True, related_name="+")
    record = models.ForeignKey(Record, models.CASCADE, null=True, related_name="+")
    start = models.PositiveIntegerField()
    stop = models.PositiveIntegerField()

    # A message never changes, so these copies spare search a join.
    thread_id = models.UUIDField(null=True)
    position = models.PositiveIntegerField(default=0)  # A message's is never 0.
    said_at = models.DateTimeField(null=True)
    by_user = models.BooleanField(default=True)
    only_asks = models.BooleanField(default=False)
    speaker = models.IntegerField(default=0)  # the term of the author's name

    space = models.BigIntegerField(default=NO_SPACE)  # which model made the embedding
    not_before = models.DateTimeField(null=True)  # a worker has it, or it waits for another try
    trouble = models.CharField(max_length=32, blank=True)  # why the last try failed

    scope = models.CharField(max_length=limits.NAME_CHARS, blank=True)  # of a message
    terms = models.BinaryField()

    class Meta:
        constraints = [
            models.CheckConstraint(
                name="passage_has_one_source",
                condition=Q(message=None, record__isnull=False)
                | Q(record=None, message__isnull=False),
            )
        ]
        indexes = [
            models.Index(fields=["owner"], name="passage_by_owner"),
            models.Index(fields=["owner"], condition=Q(position=0), name="passage_of_record"),
            models.Index(fields=["workspace", "space", "id"], name="passage_by_space"),
            models.Index(fields=["workspace"], condition=~Q(trouble=""), name="passage_failed"),
        ]
