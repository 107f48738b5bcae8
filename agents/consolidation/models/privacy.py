from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import Q
from django.utils import timezone

from agents.access.models import InWorkspace, Subject
from agents.consolidation.vocabulary import Topic
from agents.core import limits


class Privacy(InWorkspace):
    """What a subject has chosen. One who has chosen nothing has no row, and is at version 1."""

    subject = models.OneToOneField(Subject, models.CASCADE, primary_key=True, related_name="+")
    version = models.PositiveIntegerField(default=1)
    paused_at = models.DateTimeField(null=True)
    topics = ArrayField(models.CharField(max_length=16, choices=Topic.choices), default=list)
    words = ArrayField(models.CharField(max_length=limits.EXCLUDED_PHRASE_CHARS), default=list)
    changed_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.CheckConstraint(
                name="privacy_topics", condition=Q(topics__contained_by=Topic.values)
            )
        ]
