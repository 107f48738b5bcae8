from django.contrib.postgres.fields import ArrayField
from django.contrib.postgres.indexes import GinIndex
from django.contrib.postgres.search import SearchVectorField
from django.db import models
from django.db.models import Q

from agents.access.models import InWorkspace, Subject
from agents.core import limits
from agents.core.models import Erasable, hidden_rows_index
from agents.memory.models import Record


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
