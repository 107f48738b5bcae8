from django.contrib.postgres.fields import ArrayField
from django.contrib.postgres.indexes import GinIndex
from django.contrib.postgres.search import SearchVectorField
from django.db import models
from django.db.models import Q
from django.utils import timezone

from agents.access.models import InWorkspace, Subject
from agents.core import limits
from agents.core.models import Erasable, Row, hidden_rows_index, one_of
from agents.integrations.webhooks.vocabulary import DeliveryStatus
from agents.memory.models import Record
from agents.threads.models import Thread


class Item(InWorkspace, Erasable):
    """A name in the store. Its values are the documents of the line that has its id."""

    subject = models.ForeignKey(Subject, models.PROTECT, null=True, related_name="store_items")
    # Only keys that are bound to the subject see it, and other subjects may use the same name.
    private = models.BooleanField(default=False)
    namespace = ArrayField(models.TextField(db_collation="C"))  # sorts as Python does
    key = models.CharField(max_length=limits.NAME_CHARS, blank=True)
    address = models.UUIDField()  # of those two, which can be too long for an index

    indexed_fields = ArrayField(models.TextField(), null=True)  # None: the whole value
    ttl = models.DurationField(null=True)
    created_at = models.DateTimeField()  # starts again after a delete
    namespace_created_at = models.DateTimeField()  # with the previous: the order of a search

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["workspace", "address"],
                condition=Q(private=False, erasure_id=None),
                name="item_name",
            ),
            models.UniqueConstraint(
                fields=["subject", "address"],
                condition=Q(erasure_id=None),
                name="item_name_for_its_subject",
            ),
            models.CheckConstraint(
                name="private_to_a_subject", condition=Q(private=False) | Q(subject__isnull=False)
            ),
        ]
        indexes = [
            GinIndex(fields=["namespace"], name="item_by_label", fastupdate=False),
            models.Index(fields=["workspace", "created_at"], name="item_by_age"),
            hidden_rows_index("item_hidden"),
        ]


class Entry(models.Model):
    """One of an item's records, with what the store's search reads of it."""

    record = models.OneToOneField(Record, models.CASCADE, primary_key=True, related_name="+")
    item = models.ForeignKey(Item, models.CASCADE, related_name="entries")
    keywords = SearchVectorField(null=True)  # None if none of the value is indexed
    updated_at = models.DateTimeField()


class Webhook(InWorkspace, Row):
    """An address that is told of events."""

    url = models.CharField(max_length=limits.URL_CHARS)
    events = ArrayField(models.CharField(max_length=40))
    label = models.CharField(max_length=limits.LABEL_CHARS, blank=True)
    enabled = models.BooleanField(default=True)
    gone = models.BooleanField(default=False)  # disabled by its receiver's 410
    created_at = models.DateTimeField(default=timezone.now)

    sealed_secret = models.BinaryField()
    sealed_old_secret = models.BinaryField(default=b"")
    old_secret_expires_at = models.DateTimeField(null=True)

    failing_since = models.DateTimeField(null=True)
    failures = models.PositiveIntegerField(default=0)  # batches in a row of which nothing arrived
    paused_until = models.DateTimeField(default=timezone.now)
    claimed_until = models.DateTimeField(default=timezone.now)  # by the worker that is sending

    class Meta:
        constraints = [
            models.CheckConstraint(
                name="gone_is_disabled", condition=Q(gone=False) | Q(enabled=False)
            )
        ]
        indexes = [models.Index(fields=["workspace"], name="webhook_by_workspace")]

    @property
    def name(self) -> str:
        return self.label or self.url.split("/")[2].partition("?")[0]


class Delivery(InWorkspace, Row):
    """One event on its way to one webhook. It holds ids and no text, so erasure passes it by."""

    # With a constraint, removing a webhook would fail a write that has just published to it.
    webhook = models.ForeignKey(
        Webhook, models.CASCADE, related_name="deliveries", db_constraint=False, db_index=False
    )
    type = models.CharField(max_length=40)
    target_id = models.UUIDField()
    version = models.PositiveBigIntegerField(null=True)
    urgent = models.BooleanField()
    created_at = models.DateTimeField()

    status = models.CharField(
        max_length=16, choices=DeliveryStatus.choices, default=DeliveryStatus.PENDING
    )
    next_try_at = models.DateTimeField(null=True)
    try_count = models.PositiveIntegerField(default=0)
    tries = models.JSONField(default=list)  # the latest, as the API shows them

    class Meta:
        constraints = [
            one_of("delivery_status", "status", DeliveryStatus),
            models.CheckConstraint(
                name="pending_has_a_next_try",
                condition=Q(status=DeliveryStatus.PENDING, next_try_at__isnull=False)
                | ~Q(status=DeliveryStatus.PENDING) & Q(next_try_at=None),
            ),
        ]
        indexes = [
            models.Index(fields=["webhook", "id"], name="delivery_log"),
            models.Index(
                fields=["webhook", "-urgent", "next_try_at"],
                condition=Q(next_try_at__isnull=False),
                name="delivery_due",
            ),
            models.Index(fields=["created_at"], name="delivery_by_age"),
        ]


class Mem0Conversation(InWorkspace):
    """The thread that takes what Mem0's client adds for one subject under these labels."""

    thread = models.OneToOneField(
        Thread, models.CASCADE, primary_key=True, related_name="mem0_conversation"
    )
    agent_id = models.CharField(max_length=limits.MEM0_LABEL_CHARS, blank=True)
    app_id = models.CharField(max_length=limits.MEM0_LABEL_CHARS, blank=True)
    run_id = models.CharField(max_length=limits.MEM0_LABEL_CHARS, blank=True)

    class Meta:
        indexes = [
            models.Index(fields=["workspace", label], name=f"mem0_by_{label}")
            for label in ("agent_id", "app_id", "run_id")
        ]

    @property
    def labels(self) -> dict[str, str]:
        given = {"agent_id": self.agent_id, "app_id": self.app_id, "run_id": self.run_id}
        return {name: value for name, value in given.items() if value}


class Mem0Addition(InWorkspace, Row):
    """One `add`, with what its facts are to carry. Mem0 calls it an event."""

    conversation = models.ForeignKey(Mem0Conversation, models.CASCADE, related_name="+")
    message_ids = ArrayField(models.UUIDField())  # no foreign keys: messages leave for archives
    metadata = models.JSONField(default=dict)
    ends_at = models.DateTimeField(null=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [GinIndex(fields=["message_ids"], name="mem0_addition_by_message")]


class Mem0Feedback(InWorkspace):
    """The latest `feedback` on a record."""

    record = models.OneToOneField(Record, models.CASCADE, primary_key=True, related_name="+")
    verdict = models.CharField(max_length=16)
    reason = models.TextField(blank=True)

    class Meta:
        indexes = [models.Index(fields=["workspace"], name="mem0_feedback_by_workspace")]
