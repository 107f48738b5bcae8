from uuid import UUID

from rest_framework import serializers

from agents.access.rest import Call, Endpoint, route
from agents.consolidation.derive import summaries
from agents.contexts.vocabulary import PointKind
from agents.core.fields import Instant, Name, OrNull, Shape
from agents.threads.models import Speaker


class SummarySource(Shape):
    message_id = Name(source="message.name")
    uid = serializers.UUIDField(source="message.id", help_text="The server's id of the message.")
    start = serializers.IntegerField(help_text="In the message's text, in code points.")
    stop = serializers.IntegerField()


class SummaryLine(Shape):
    kind = serializers.ChoiceField(PointKind.values)
    text = serializers.CharField(help_text="A whole sentence, as it was said.")
    role = serializers.ChoiceField(Speaker.values, source="message.role")
    name = OrNull(source="message.author")
    said_at = Instant(source="message.created_at")
    derived_from = SummarySource(source="*")


class ThreadSummary(Shape):
    thread_id = Name(source="thread.name")
    lines = SummaryLine(many=True)
    updated_at = Instant(allow_null=True, help_text="Null while the thread has no summary.")
    unread = serializers.IntegerField(help_text="How many messages came after it.")


@Endpoint(ThreadSummary)
def get_thread_summary(call: Call, id: UUID) -> object:
    """Read a thread's rolling summary. A short thread has no lines."""
    return summaries.get_summary(call.actor, id)


urlpatterns = [route("threads/<uuid:id>/summary/", get=get_thread_summary)]
