"""What the Overview keeps so that it need not count. It is only numbers, and can be made again."""

from django.db import models

from agents.access.models import InWorkspace, Workspace


class Tally(InWorkspace):
    """The audit log's entries in a quarter of an hour, on which every zone's days begin."""

    start = models.DateTimeField()
    writes = models.PositiveIntegerField()
    corrections = models.PositiveIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["workspace", "start"], name="one_tally")]


class Bookmark(models.Model):
    """How far the tallies have come in a workspace's audit log."""

    workspace = models.OneToOneField(Workspace, models.CASCADE, primary_key=True, related_name="+")
    before = models.UUIDField()  # They cover the entries with a lower id, and no others.


class Measurement(models.Model):
    """What a workspace stored when it was last measured."""

    workspace = models.OneToOneField(Workspace, models.CASCADE, primary_key=True, related_name="+")
    at = models.DateTimeField()
    rests_until = models.DateTimeField()  # The longer it took, the later the next one.
    parts = models.JSONField()  # each has the fields of `overview.storage.Part`
