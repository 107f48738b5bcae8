from typing import Any

from django.contrib.postgres.indexes import GinIndex
from django.db import models
from django.db.models import Exists, OuterRef, Q
from django.db.models.functions import Left
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from agents.access.models import InWorkspace, Subject
from agents.core import keywords, limits
from agents.core.models import Erasable, hidden_rows_index, one_of


class Thread(InWorkspace, Erasable):
    """One conversation. The API calls its name `thread_id`."""

    name = models.CharField(max_length=limits.NAME_CHARS)
    title = models.CharField(max_length=limits.TITLE_CHARS, blank=True, default="", db_default="")
    subject = models.ForeignKey(Subject, models.PROTECT, null=True, related_name="threads")
    scope = models.CharField(max_length=limits.NAME_CHARS, blank=True)
    last_position = models.PositiveIntegerField(default=0)
    created_at = models.DateTimeField(default=timezone.now)
    last_message_at = models.DateTimeField(default=timezone.now)
    # While it is set, most of its messages and all its checkpoints may be away: see `archived`.
    archived_at = models.DateTimeField(null=True)
    restored_at = models.DateTimeField(null=True)
    # Its subject has paused remembering. Writers lock and read this row, and so need not ask.
    paused = models.BooleanField(default=False, db_default=False)

    # For its checkpoints. They are here because every writer locks and reads this row anyway.
    claim = models.UUIDField(null=True)  # the run that last began to write
    waiting_since = models.DateTimeField(null=True)  # its agent waits for a person
    is_set_aside = models.BooleanField(default=False, db_default=False)  # from the Inbox
    was_interrupted = models.BooleanField(default=False)  # so it may start or stop waiting
    copy_of = models.UUIDField(null=True)  # the first thread, if this is a copy or a copy's copy
    redactions = models.PositiveIntegerField(default=0)  # how often a message was erased

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["workspace", "name"], condition=Q(erasure_id=None), name="thread_name"
            )
        ]
        indexes = [
            models.Index(fields=["workspace", "id"], name="thread_by_age"),
            models.Index(fields=["workspace", "last_message_at"], name="thread_by_activity"),
            models.Index(
                fields=["workspace", "waiting_since"],
                condition=Q(waiting_since__isnull=False),
                name="thread_waiting",
            ),
            models.Index(
                fields=["workspace", "id"],
                condition=Q(archived_at__isnull=False),
                name="thread_archived",
            ),
            models.Index(
                fields=["copy_of"], condition=Q(copy_of__isnull=False), name="thread_copies"
            ),
            hidden_rows_index("thread_hidden"),
        ]


class Speaker(models.TextChoices):
    USER = "user", _("User")
    ASSISTANT = "assistant", _("Assistant")
    SYSTEM = "system", _("System")
    DEVELOPER = "developer", _("Developer")
    TOOL = "tool", _("Tool")


SPOKEN = [Speaker.USER, Speaker.ASSISTANT]  # what a member may read


class Message(InWorkspace, Erasable):
    thread = models.ForeignKey(Thread, models.CASCADE, related_name="messages", db_index=False)
    name = models.CharField(max_length=limits.NAME_CHARS)  # the caller's `id`
    position = models.PositiveIntegerField()  # in order of arrival
    role = models.CharField(max_length=16, choices=Speaker.choices)
    author = models.CharField(max_length=limits.NAME_CHARS, blank=True)  # the caller's `name`
    scope = models.CharField(max_length=limits.NAME_CHARS, blank=True)
    text = models.TextField(null=True)  # noqa: DJ001 - null content differs from ""
    parts = models.JSONField(null=True)  # set when the content was a list
    tool_calls = models.JSONField(null=True)
    tool_call_id = models.CharField(max_length=limits.NAME_CHARS, blank=True)
    fingerprint = models.UUIDField()  # taken on the way in, since jsonb rewrites numbers
    created_at = models.DateTimeField()  # when it was said
    received_at = models.DateTimeField()
    awaits_consolidation = models.BooleanField(default=False)
    withheld = models.BooleanField(default=False)  # it holds a fact that was erased
    # Said during a pause: it serves its thread's latest turns, and feeds no memory or search.
    off_record = models.BooleanField(default=False, db_default=False)
    # A message never changes. When a checkpoint rewords one, that is a new row naming the first.
    revises = models.CharField(max_length=limits.NAME_CHARS, blank=True, db_default="")
    copy_of = models.UUIDField(null=True)  # the original, if the thread was copied
    keywords = keywords.index_of(Left("text", limits.MESSAGE_INDEXED_CHARS))

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["thread", "name"], condition=Q(erasure_id=None), name="message_name"
            ),
            one_of("message_role", "role", Speaker),
            models.CheckConstraint(
                name="said_before_received", condition=Q(created_at__lte=models.F("received_at"))
            ),
        ]
        indexes = [
            models.Index(fields=["thread", "created_at", "position"], name="message_order"),
            models.Index(fields=["workspace", "created_at"], name="message_by_age"),
            models.Index(
                fields=["thread"], condition=Q(awaits_consolidation=True), name="message_awaiting"
            ),
            models.Index(
                fields=["thread", "revises"], condition=~Q(revises=""), name="message_revisions"
            ),
            models.Index(
                fields=["copy_of"], condition=Q(copy_of__isnull=False), name="message_copies"
            ),
            models.Index(
                fields=["thread", "tool_call_id"],
                condition=~Q(tool_call_id=""),
                name="message_by_tool_call",
            ),
            models.Index(fields=["thread"], condition=Q(withheld=True), name="message_withheld"),
            GinIndex(fields=["keywords"], name="message_keywords"),
            hidden_rows_index("message_hidden"),
        ]

    @property
    def sent_id(self) -> str:
        """The id that it was sent with, which a message shares with its rewordings."""
        return self.revises or self.name

    @property
    def content(self) -> Any:
        return self.text if self.parts is None else self.parts


def is_reworded(model: type[Message] = Message) -> Exists:
    """Whether a checkpoint has reworded the message since. A migration gives its own model."""
    revisions = model.objects.filter(thread=OuterRef("thread")).exclude(revises="")
    same = Q(revises=OuterRef("name")) | Q(revises=OuterRef("revises"))
    return Exists(revisions.filter(same, position__gt=OuterRef("position")))
