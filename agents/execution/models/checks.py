from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils import timezone

from agents.access.models import InWorkspace
from agents.core import limits
from agents.core.models import Row


class Check(InWorkspace, Row):
    """How to ask a receiver whether an action took place, or whether an object is current."""

    action = models.CharField(max_length=limits.NAME_CHARS)  # or a kind of external object
    url = models.CharField(max_length=limits.URL_CHARS)  # with placeholders
    header_names = ArrayField(models.CharField(max_length=limits.LABEL_CHARS), default=list)
    sealed_headers = models.BinaryField()
    found_field = models.CharField(max_length=limits.NAME_CHARS)
    version_field = models.CharField(max_length=limits.NAME_CHARS, blank=True)
    in_flight_seconds = models.PositiveIntegerField(null=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["workspace", "action"], name="check_action")]
