from typing import Any
from uuid import UUID

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from agents.access.rest import Call, Endpoint, WithStatus, route
from agents.access.shapes import SubjectName
from agents.checkpoints import comparing, copying, forking, packed_api, reading, states, upkeep
from agents.checkpoints.edits import MessageEdit
from agents.checkpoints.plain import as_json
from agents.checkpoints.replay import replay_from
from agents.core import limits
from agents.core.fields import (
    AnyJSON,
    BoundedDict,
    BoundedJSON,
    BoundedList,
    Instant,
    Name,
    OrNull,
    Paging,
    Shape,
    Strict,
)
from agents.core.text import check_storable
from agents.threads.api import Thread


class Namespace(Name):
    def __init__(self, **options: Any) -> None:
        options |= {"allow_blank": True, "max_length": limits.NAMESPACE_BYTES}
        super().__init__(**{"required": False, **options})


@extend_schema_field({"type": "object"})
class AnyObject(AnyJSON):
    def to_internal_value(self, data: Any) -> Any:
        if not isinstance(data, dict):
            raise serializers.ValidationError("Expected an object.")
        return data


@extend_schema_field({"type": "object"})
class Metadata(BoundedJSON):
    def to_internal_value(self, data: Any) -> Any:
        return super().to_internal_value(AnyObject().to_internal_value(data))


class NewCheckpoint(Strict):
    exact = ("state", "waiting_for")
    example = {"thread_id": "job-1", "state": {"step": 1, "found": ["a", "b"]}}

    thread_id = Name(source="thread")
    subject_id = Name(source="subject", required=False, allow_null=True)
    namespace = Namespace()
    checkpoint_id = Name(source="name", required=False, help_text="Default: a UUID.")
    parent_checkpoint_id = Name(
        source="parent",
        required=False,
        allow_null=True,
        help_text="The latest as you read it. Leave it out for the first.",
    )
    fork = serializers.BooleanField(default=False, help_text="The parent need not be the latest.")
    state = AnyObject()
    schema_version = serializers.IntegerField(min_value=0, max_value=2**31 - 1, default=1)
    metadata = Metadata(required=False)
    run_id = Name(required=False)
    waiting_for = AnyJSON(required=False, allow_null=True, help_text="A question for a person.")
    messages_key = Name(
        default="messages", allow_blank=True, help_text="The list that becomes the transcript."
    )
    consolidate = serializers.BooleanField(default=True, help_text="False: draw no facts.")


class NewWrite(Strict):
    channel = Name()
    value = AnyJSON(allow_null=True)


class NewWrites(Strict):
    exact = ("writes",)

    thread_id = Name(source="thread")
    subject_id = Name(source="subject", required=False, allow_null=True)
    namespace = Namespace()
    checkpoint_id = Name(source="checkpoint")
    task_id = Name()
    task_path = Namespace()
    writes = BoundedList(child=NewWrite(), min_length=1, max_length=limits.WRITES_PER_REQUEST)

    def to_internal_value(self, data: Any) -> Any:
        writes = data.get("writes")
        listed = writes[: limits.WRITES_PER_REQUEST] if isinstance(writes, list) else []
        for index, write in enumerate(listed):
            if isinstance(write, dict):
                check_storable({**write, "value": None}, f"writes[{index}]")
        return super().to_internal_value(data)


class Checkpoint(Shape):
    id = serializers.UUIDField()
    thread_id = Name(source="thread.name")
    subject_id = SubjectName(source="thread.subject.name")
    namespace = serializers.CharField()
    checkpoint_id = Name(source="name")
    parent_checkpoint_id = OrNull(source="parent_name")
    run_id = OrNull()
    schema_version = serializers.IntegerField()
    metadata = AnyObject()
    created_at = Instant()


class PendingWrite(Shape):
    task_id = Name()
    task_path = serializers.CharField()
    channel = Name()
    value = AnyJSON(allow_null=True)


class CheckpointWithState(Checkpoint):
    state = AnyObject(source="opened.state")
    writes = PendingWrite(source="opened.writes", many=True)
    waiting_for = serializers.ListField(source="opened.waiting_for", child=AnyJSON(allow_null=True))

    def to_representation(self, checkpoint: Any) -> Any:
        checkpoint.opened = states.open_checkpoint(checkpoint)
        return super().to_representation(checkpoint)


class CheckpointFilter(Paging):
    thread_id = Name(source="thread", required=False)
    namespace = Namespace()
    checkpoint_id = Name(source="name", required=False)
    run_id = Name(required=False)


class Place(Strict):
    thread_id = Name(source="thread")
    namespace = Namespace()


class NewMessageEdit(Strict):
    id = Name(required=False)
    index = serializers.IntegerField(min_value=0, required=False, help_text="If it has no id.")
    content = Name(allow_blank=True, max_length=limits.MESSAGE_BYTES)


class Fork(Strict):
    exact = ("values",)

    messages = BoundedList(child=NewMessageEdit(), max_length=limits.LIST_ITEMS, required=False)
    tool_calls = BoundedDict(
        child=AnyObject(), required=False, help_text="New arguments, by the call's id."
    )
    values = AnyObject(required=False, help_text="New values, by key of the state.")
    expected_latest = Name(required=False, help_text="The latest `checkpoint_id` that you saw.")


class ReplayedCall(Shape):
    call = AnyObject()
    has_run = serializers.BooleanField()


class Replay(Shape):
    queued = ReplayedCall(many=True)
    later = ReplayedCall(many=True)


class Against(Strict):
    against = serializers.UUIDField(help_text="The `id` of the earlier checkpoint.")


class StateValue(AnyJSON):
    def to_representation(self, value: Any) -> Any:
        return as_json(value)


class Change(Shape):
    path = serializers.ListField(child=AnyJSON())
    kind = serializers.ChoiceField(["added", "removed", "changed", "reordered"])
    before = StateValue(allow_null=True)
    after = StateValue(allow_null=True)


class Comparison(Shape):
    changes = Change(many=True)
    left_out = serializers.IntegerField()


class Copy(Strict):
    thread_id = Name(source="thread")
    to_thread_id = Name(source="to")


class Prune(Strict):
    thread_ids = BoundedList(source="threads", child=Name(), max_length=limits.THREADS_PER_REQUEST)
    keep = serializers.IntegerField(
        min_value=0, max_value=2**31 - 1, default=1, help_text="The latest of each namespace."
    )


class Runs(Strict):
    run_ids = BoundedList(child=Name(), max_length=limits.THREADS_PER_REQUEST)


class Deleted(Shape):
    deleted = serializers.IntegerField()


@Endpoint(Checkpoint, takes=NewCheckpoint, statuses=(201, 200))
def put_checkpoint(call: Call) -> object:
    """Store a thread's state, as any JSON object.

    It is a 409 if the parent is no longer the latest. The same checkpoint again is a 200.
    """
    saved = states.put_state(call.actor, **call.given)
    return WithStatus(200 if saved.is_repeat else 201, saved.checkpoint)


@Endpoint(Thread, takes=NewWrites)
def put_writes(call: Call) -> object:
    """Store what a task has produced since a checkpoint, so that a resume need not redo it."""
    return states.put_writes(call.actor, **call.given).thread


@Endpoint(Checkpoint, takes=CheckpointFilter)
def list_checkpoints(call: Call) -> object:
    """List checkpoints without their states, newest first."""
    return reading.list_checkpoints(call.actor, **call.given).defer(*reading.PAYLOAD)


@Endpoint(CheckpointWithState, takes=Place)
def latest_checkpoint(call: Call) -> object:
    """Read the latest checkpoint of a thread."""
    return reading.latest_checkpoint(call.actor, **call.given)


@Endpoint(CheckpointWithState)
def get_checkpoint(call: Call, id: UUID) -> object:
    """Read a checkpoint."""
    return reading.get_checkpoint(call.actor, id)


@Endpoint(Checkpoint, takes=Fork, statuses=(201,))
def fork_checkpoint(call: Call, id: UUID) -> object:
    """Make a child of a checkpoint the latest, so that the agent goes on from there.

    With changes it is an edit, which takes an operator.
    """
    edits = [MessageEdit(**edit) for edit in call.given.pop("messages", [])]
    return forking.fork(call.actor, id, messages=edits, **call.given)


@Endpoint(Replay)
def preview_replay(call: Call, id: UUID) -> object:
    """List the tool calls that a fork of this checkpoint would run, or might ask for again."""
    return replay_from(reading.get_checkpoint(call.actor, id))


@Endpoint(Comparison, takes=Against)
def compare_checkpoints(call: Call, id: UUID) -> object:
    """List how a checkpoint differs from another of its thread."""
    return comparing.compare(call.actor, call.given["against"], id)


@Endpoint(Thread, takes=Copy, statuses=(201,))
def copy_thread(call: Call) -> object:
    """Copy a thread's checkpoints and transcript under a new name."""
    return copying.copy_thread(call.actor, **call.given)


@Endpoint(Deleted, takes=Prune)
def prune_checkpoints(call: Call) -> object:
    """Delete all but the latest checkpoints of threads. Transcripts and memory stay."""
    return {"deleted": upkeep.prune(call.actor, **call.given)}


@Endpoint(Deleted, takes=Runs)
def delete_runs(call: Call) -> object:
    """Delete the checkpoints that runs made. Transcripts and memory stay."""
    return {"deleted": upkeep.delete_runs(call.actor, **call.given)}


urlpatterns = [
    route("checkpoints/", get=list_checkpoints, post=put_checkpoint),
    *packed_api.urlpatterns,
    route("checkpoints/latest/", get=latest_checkpoint),
    route("checkpoints/writes/", post=put_writes),
    route("checkpoints/copy/", post=copy_thread),
    route("checkpoints/prune/", post=prune_checkpoints),
    route("checkpoints/delete-runs/", post=delete_runs),
    route("checkpoints/<uuid:id>/", get=get_checkpoint),
    route("checkpoints/<uuid:id>/fork/", post=fork_checkpoint),
    route("checkpoints/<uuid:id>/replay/", get=preview_replay),
    route("checkpoints/<uuid:id>/diff/", get=compare_checkpoints),
]
