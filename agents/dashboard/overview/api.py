from zoneinfo import ZoneInfo

from django.utils import timezone
from rest_framework import serializers

from agents.access.rest import Call, Endpoint, route
from agents.core.fields import Instant, Name, Shape, Strict
from agents.dashboard import dates, inbox
from agents.dashboard.counting import capped_counts
from agents.dashboard.overview import reading, storage
from agents.jobs.kinds import Queue


class OverviewDay(Shape):
    date = serializers.DateField()
    writes = serializers.IntegerField(help_text="Records and batches of messages that were sent.")
    corrections = serializers.IntegerField(
        help_text="Records corrected, replaced or retracted, and disputes accepted."
    )
    unknown_outcomes = serializers.IntegerField(
        help_text="Operations begun that day whose outcome was unknown at some point."
    )


class OverviewWaiting(Shape):
    kind = serializers.ChoiceField(list(inbox.LABELS))
    count = serializers.IntegerField()
    capped = serializers.BooleanField(source="is_capped", help_text="There may be more.")
    oldest_at = Instant(allow_null=True, help_text="Since when the oldest has waited.")


class OverviewQueue(Shape):
    queue = serializers.ChoiceField([queue.value for queue in Queue])
    queued = serializers.IntegerField()
    running = serializers.IntegerField()
    lag_seconds = serializers.FloatField(help_text="For how long the first in line has been due.")


class StoragePart(Shape):
    name = serializers.ChoiceField(storage.PARTS)
    count = serializers.IntegerField(allow_null=True, help_text="Of the items in its list.")
    database_bytes = serializers.IntegerField()
    file_bytes = serializers.IntegerField()


class Storage(Shape):
    measured_at = Instant()
    database_bytes = serializers.IntegerField(help_text="As stored, without indexes.")
    file_bytes = serializers.IntegerField()
    parts = StoragePart(many=True)


class Overview(Shape):
    days = OverviewDay(many=True, help_text="The last 30, up to today.")
    inbox = OverviewWaiting(many=True)
    jobs = OverviewQueue(many=True)
    storage = Storage(allow_null=True, help_text="Null until it is first measured.")


class OverviewQuery(Strict):
    time_zone = Name(default="UTC", help_text="In which days begin, such as `Europe/Lisbon`.")

    def validate_time_zone(self, name: str) -> ZoneInfo:
        if zone := dates.zone_named(name):
            return zone
        raise serializers.ValidationError("Use an IANA time zone, such as Europe/Lisbon.")


@Endpoint(Overview, takes=OverviewQuery)
def get_overview(call: Call) -> object:
    """Read the workspace's last 30 days, its backlog and its storage."""
    queues = inbox.queues(call.actor)
    with timezone.override(call.given["time_zone"]):
        return reading.read_overview(call.actor, queues, capped_counts(queues))


urlpatterns = [route("overview/", get=get_overview)]
