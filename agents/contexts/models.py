from django.contrib.postgres.fields import ArrayField
from django.contrib.postgres.indexes import GinIndex
from django.db import models
from django.db.models import Q
from django.utils import timezone

from agents.access.models import Authored, InWorkspace, Subject
from agents.contexts.vocabulary import ItemType, Verdict
from agents.core import limits
from agents.core.columns import ExactJSON
from agents.core.models import Erasable, Row, hidden_rows_index, one_of
from agents.memory.models import Record


class Context(InWorkspace, Authored, Erasable):
    """What a model was given once. It is never rewritten: an erasure takes it whole."""

    subject = models.ForeignKey(
        Subject, models.PROTECT, null=True, related_name="+", db_index=False
    )
    thread_name = models.CharField(max_length=limits.NAME_CHARS, blank=True)  # may not be stored
    task_name = models.CharField(max_length=limits.NAME_CHARS, blank=True)
    scope = models.CharField(max_length=limits.NAME_CHARS, blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    # The request, so that it can be run again.
    settings = models.JSONField()  # the fields of `asking.Settings`
    query = models.TextField(blank=True)  # as given, or else as found in the conversation
    instructions = models.TextField(blank=True)
    given = ExactJSON(null=True)  # the caller's own `messages`, as far as they are kept

    # The answer.
    messages = ExactJSON()
    origins = ExactJSON()
    sections = ExactJSON()
    included = ExactJSON()
    dropped = ExactJSON()
    more_dropped = models.BooleanField()
    tokens = models.PositiveIntegerField()
    relevant = models.BooleanField()

    # For erasure: the ids that it names and has no `Use` of, and hashes of the caller's words.
    traces = ArrayField(models.UUIDField(), default=list)

    class Meta:
        indexes = [
            models.Index(fields=["workspace", "id"], name="context_by_age"),
            models.Index(fields=["subject", "id"], name="context_by_subject"),
            models.Index(fields=["workspace", "thread_name"], name="context_by_thread"),
            models.Index(fields=["workspace", "created_at"], name="context_by_expiry"),
            GinIndex(fields=["traces"], name="context_by_trace"),
            hidden_rows_index("context_hidden"),
        ]


class Use(InWorkspace, Row):
    """A record's version, a message, a task or an operation that a context included."""

    context = models.ForeignKey(Context, models.CASCADE, related_name="uses", db_index=False)
    type = models.CharField(max_length=16, choices=ItemType.choices)
    target_id = models.UUIDField()
    version = models.PositiveIntegerField(null=True)

    # For a record. With a constraint, every context would lock the rows of the shared records.
    record = models.ForeignKey(
        Record, models.DO_NOTHING, null=True, related_name="+", db_constraint=False, db_index=False
    )
    fingerprint = models.UUIDField(null=True)
    wording = models.UUIDField(null=True)
    verdict = models.CharField(max_length=16, choices=Verdict.choices, blank=True)
    judged_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["context", "target_id"], name="one_use"),
            one_of("use_type", "type", ItemType),
            models.CheckConstraint(
                name="only_records_are_judged",
                condition=Q(verdict="") | Q(verdict__in=Verdict.values, record__isnull=False),
            ),
        ]
        indexes = [models.Index(fields=["target_id", "context"], name="use_by_target")]
