from typing import Any
from uuid import UUID

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from agents.access.actor import Actor
from agents.access.rest import Call, Endpoint, route
from agents.access.shapes import SubjectName
from agents.core import limits
from agents.core.fields import (
    BoundedJSON,
    BoundedList,
    Instant,
    Name,
    OrNull,
    Paging,
    Scope,
    Shape,
    Strict,
)
from agents.threads import reading, writing
from agents.threads.models import Speaker

# A reply from OpenAI's SDK always has these. While they are empty, dropping them loses nothing.
_OPENAI_EXTRAS = ("refusal", "annotations", "audio", "function_call")
_TEXT = {"type": "string"}
_PARTS = {"type": "array", "items": {"oneOf": [_TEXT, {"type": "object"}]}}


@extend_schema_field({"oneOf": [_TEXT, _PARTS]})
class Content(BoundedJSON):
    def to_internal_value(self, data: Any) -> Any:
        parts = data if isinstance(data, list) else [data]
        if isinstance(data, dict) or not all(isinstance(part, str | dict) for part in parts):
            raise serializers.ValidationError("Expected text, a list of parts, or null.")
        return super().to_internal_value(data)


@extend_schema_field({"type": "array", "items": {"type": "object"}})
class ToolCalls(BoundedJSON):
    def to_internal_value(self, data: Any) -> Any:
        if not isinstance(data, list) or not all(isinstance(call, dict) for call in data):
            raise serializers.ValidationError("Expected a list of objects.")
        return super().to_internal_value(data)


class NewMessage(Strict):
    is_closed = False

    id = Name(required=False, allow_null=True, help_text="Unique in the thread. Default: a UUID.")
    role = serializers.ChoiceField(
        Speaker.values,
        error_messages={"invalid_choice": "“{input}” is none of: " + ", ".join(Speaker.values)},
    )
    content = Content(max_bytes=limits.MESSAGE_BYTES, required=False, allow_null=True)
    name = Name(required=False, allow_null=True, allow_blank=True)
    created_at = Instant(required=False, allow_null=True, help_text="At the latest, its arrival.")
    tool_calls = ToolCalls(max_bytes=limits.MESSAGE_BYTES, required=False, allow_null=True)
    tool_call_id = Name(required=False, allow_null=True)

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, dict):
            data = {name: item for name, item in data.items() if item or name not in _OPENAI_EXTRAS}
        return super().to_internal_value(data)


class NewMessages(Strict):
    example = {
        "thread_id": "chat-1",
        "subject_id": "alice",
        "messages": [{"id": "m1", "role": "user", "content": "I live in Kazan. Keep it short."}],
    }

    thread_id = Name(source="thread")
    subject_id = Name(source="subject", required=False, allow_null=True)
    scope = Scope(required=False, allow_null=True, help_text="Default: the thread's first scope.")
    consolidate = serializers.BooleanField(default=True, help_text="False: draw no facts.")
    messages = BoundedList(child=NewMessage(), min_length=1, max_length=limits.MESSAGES_PER_REQUEST)


class Thread(Shape):
    id = serializers.UUIDField()
    thread_id = Name(source="name")
    title = OrNull(help_text="What the system that it was imported from called it.")
    subject_id = SubjectName()
    scope = Scope()
    created_at = Instant()
    last_message_at = Instant()
    waiting_since = Instant(allow_null=True, help_text="Set while its agent waits for a person.")
    archived_at = Instant(allow_null=True, help_text="Set while it is archived.")
    set_aside = serializers.BooleanField(
        source="is_set_aside", help_text="It waits, but an operator took it out of the Inbox."
    )


class Arrival(Shape):
    id = Name()
    uid = serializers.UUIDField(allow_null=True)
    outcome = serializers.ChoiceField([outcome.value for outcome in writing.Outcome])


class Delivery(Shape):
    thread_id = Name(source="thread_name")
    thread = Thread(allow_null=True)
    messages = Arrival(many=True)


class Message(Shape):
    id = Name(source="name")
    uid = serializers.UUIDField(source="id", help_text="The server's own id.")
    thread_id = Name(source="thread.name")
    subject_id = SubjectName(source="thread.subject.name")
    scope = Scope()
    role = serializers.ChoiceField(Speaker.values)
    content = Content(allow_null=True)
    name = OrNull(source="author")
    tool_calls = ToolCalls(allow_null=True)
    tool_call_id = OrNull()
    revises = OrNull(help_text="The `id` of the message that a checkpoint reworded into this one.")
    off_record = serializers.BooleanField(help_text="Said while remembering was paused.")
    created_at = Instant()
    received_at = Instant()


class ThreadFilter(Paging):
    thread_id = Name(source="thread", required=False)
    subject_id = Name(source="subject", required=False)


class WaitingFilter(ThreadFilter):
    waiting = serializers.BooleanField(required=False, help_text="Its agent waits for a person.")
    archived = serializers.BooleanField(required=False)


class Assignment(Strict):
    subject_id = Name(source="subject")


class SettingAside(Strict):
    set_aside = serializers.BooleanField(source="aside", default=True, help_text="False undoes it.")


def deliver(actor: Actor, given: dict[str, Any]) -> writing.Delivery:
    """For `POST messages/`, which is routed in `consolidation.api`."""
    messages = [
        writing.NewMessage(**{name: value for name, value in message.items() if value is not None})
        for message in given["messages"]
    ]
    return writing.store_messages(actor, **{**given, "messages": messages})


@Endpoint(Message, takes=ThreadFilter)
def list_messages(call: Call) -> object:
    """List messages in the order in which they were said.

    Naming an archived thread restores it. Without `thread_id`, archived messages are left out.
    """
    return reading.list_messages(call.actor, **call.given)


@Endpoint(Thread, takes=WaitingFilter)
def list_threads(call: Call) -> object:
    """List threads, newest first."""
    return reading.list_threads(call.actor, **call.given)


@Endpoint(Thread)
def get_thread(call: Call, id: UUID) -> object:
    """Read a thread."""
    return reading.get_thread(call.actor, id)


@Endpoint(Thread, takes=Assignment)
def assign_thread(call: Call, id: UUID) -> object:
    """Say whom a thread is about."""
    return writing.assign_thread(call.actor, id, **call.given)


@Endpoint(Thread, takes=SettingAside)
def set_thread_aside(call: Call, id: UUID) -> object:
    """Take a waiting thread out of the Inbox, until its checkpoints change."""
    return writing.set_aside(call.actor, id, **call.given)


urlpatterns = [
    route("threads/", get=list_threads),
    route("threads/<uuid:id>/", get=get_thread),
    route("threads/<uuid:id>/assign/", post=assign_thread),
    route("threads/<uuid:id>/set-aside/", post=set_thread_aside),
]
