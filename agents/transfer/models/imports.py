from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import Q, QuerySet
from django.utils import timezone

from agents.access.actor import Actor, Party
from agents.access.models import Authored, InWorkspace
from agents.access.roles import Role
from agents.core import limits
from agents.core.models import Erasable, Row, hidden_rows_index, one_of
from agents.erasure.models import TargetType
from agents.threads.models import Thread
from agents.transfer.notes import Level
from agents.transfer.options import Options
from agents.transfer.vocabulary import BUSY, State


class Import(InWorkspace, Authored, Row):
    """The account of one file. Its content is in the `Upload`, which does not outlast the work."""

    state = models.CharField(max_length=16, choices=State.choices)
    name = models.CharField(max_length=limits.NAME_CHARS, blank=True)
    size = models.BigIntegerField()
    format = models.CharField(max_length=32, blank=True)
    options = models.JSONField()
    starts_unasked = models.BooleanField(default=False)  # as soon as it is read
    # Changes whenever the reading begins again, so that an earlier one finds itself overtaken.
    attempt = models.UUIDField(null=True)
    share_read = models.FloatField(default=0)
    items = models.PositiveIntegerField(default=0)
    items_done = models.PositiveIntegerField(default=0)
    to_undo = models.PositiveIntegerField(default=0)
    counts = models.JSONField(default=dict)  # by thing, then by outcome
    mentioned_subjects = ArrayField(models.UUIDField(), default=list)  # hashes of their names
    # The name of the subject under which its facts are filed if they name none.
    stand_in = models.CharField(max_length=32, blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    touched_at = models.DateTimeField(default=timezone.now)
    started_at = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [one_of("import_state", "state", State)]
        indexes = [
            models.Index(fields=["workspace", "id"], name="import_by_age"),
            models.Index(fields=["touched_at"], condition=Q(state__in=BUSY), name="import_busy"),
        ]

    @property
    def chosen(self) -> Options:
        return Options(**self.options)

    @property
    def requester(self) -> Actor:
        party = Party(self.actor_type, self.actor_id)
        return Actor(workspace_id=self.workspace_id, role=Role.OPERATOR, party=party)

    @property
    def threads(self) -> QuerySet[Thread]:
        """Those that it made."""
        made = self.made.filter(kind=TargetType.THREAD).values("target_id")
        return Thread.objects.filter(id__in=made)

    @property
    def progress(self) -> float:
        """Of the stage that it is in, from 0 to 1."""
        if self.state in (State.RECEIVING, State.READING, State.UNREADABLE):
            return self.share_read
        if self.state == State.UNDOING:
            return 1 - self.made.count() / (self.to_undo or 1)
        if self.state == State.ASSIGNING:
            return self.threads.exclude(subject=None).count() / (self.threads.count() or 1)
        return self.items_done / self.items if self.items else 1


class Upload(InWorkspace, Erasable):
    """A file in the storage, under this row's id, and what the preview shows of it."""

    job = models.OneToOneField(Import, models.CASCADE, related_name="+")
    size = models.BigIntegerField()
    digest = models.UUIDField(null=True)  # a keyed hash of its bytes
    samples = models.JSONField(default=list)
    subjects = models.JSONField(default=list)  # the first few that it names
    # What was erased before the file was read to its end, and must not turn up in it.
    erased_meanwhile = ArrayField(models.UUIDField(), default=list)
    is_discarded = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [hidden_rows_index("import_upload_hidden")]


class Chunk(Row):
    """Items that were read and wait to be stored."""

    upload = models.ForeignKey(Upload, models.CASCADE, related_name="chunks", db_index=False)
    first = models.PositiveIntegerField()  # the number of items before it
    body = models.BinaryField()
    mentions = ArrayField(models.UUIDField())

    class Meta:
        constraints = [models.UniqueConstraint(fields=["upload", "first"], name="one_chunk")]


class Remark(Row):
    """The notes of an import that say the same, with the first places that they are about."""

    job = models.ForeignKey(Import, models.CASCADE, related_name="remarks", db_index=False)
    identity = models.UUIDField()
    code = models.CharField(max_length=64)
    level = models.CharField(max_length=16, choices=Level.choices)
    message = models.TextField()
    params = models.JSONField()
    count = models.PositiveBigIntegerField(default=0)
    places = models.JSONField(default=list)  # each a unit and a number, or null
    values = models.JSONField(default=list)  # one for each place, until the file is deleted
    is_fatal = models.BooleanField(default=False)  # it is why the import can't go on
    option = models.CharField(max_length=32, blank=True)  # the one that may settle it

    class Meta:
        constraints = [models.UniqueConstraint(fields=["job", "identity"], name="one_remark")]


class Made(Row):
    """Something that an import added or changed, and an undo takes back."""

    job = models.ForeignKey(Import, models.CASCADE, related_name="made", db_index=False)
    kind = models.CharField(max_length=16)
    target_id = models.UUIDField()
    version = models.PositiveIntegerField(default=0)  # for a change: the version that it made
    mark = models.UUIDField(null=True)  # a keyed hash of the item, by which a repeat is known
    at = models.DateTimeField()  # when the import last touched it

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["job", "kind", "target_id"], name="made_once")
        ]
        indexes = [
            models.Index(fields=["job", "id"], name="made_in_order"),
            models.Index(fields=["mark"], condition=Q(mark__isnull=False), name="made_by_mark"),
        ]
