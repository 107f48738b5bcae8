from typing import Any
from uuid import UUID

from rest_framework import serializers

from agents.access.rest import Call, Endpoint, WithStatus, route
from agents.access.roles import Right
from agents.core.errors import Invalid
from agents.core.fields import Instant, Name, Paging, Shape, Strict
from agents.erasure import erase, workspaces
from agents.erasure.models import TargetType
from agents.erasure.registry import LOCATORS

_TARGETS = {
    frozenset({"memory_id"}): TargetType.MEMORY,
    frozenset({"thread_id", "message_id"}): TargetType.MESSAGE,
    frozenset({"thread_id"}): TargetType.THREAD,
    frozenset({"subject_id"}): TargetType.SUBJECT,
    frozenset({"task_id"}): TargetType.TASK,
    frozenset({"operation_id"}): TargetType.OPERATION,
    frozenset({"artifact_id"}): TargetType.ARTIFACT,
    frozenset({"context_id"}): TargetType.CONTEXT,
    frozenset({"workspace"}): TargetType.WORKSPACE,
}


class ErasureRequest(Strict):
    example = {"subject_id": "alice", "dry_run": True}

    memory_id = serializers.UUIDField(required=False)
    thread_id = Name(required=False)
    message_id = Name(required=False)
    subject_id = Name(required=False)
    task_id = Name(required=False)
    operation_id = Name(required=False)
    artifact_id = serializers.UUIDField(required=False)
    context_id = serializers.UUIDField(required=False)
    workspace = Name(required=False, help_text="The name of the key's own workspace. For an admin.")
    with_sources = serializers.BooleanField(
        default=False,
        help_text="With `memory_id`: also the messages that it cites, and replies that repeat it.",
    )
    dry_run = serializers.BooleanField(default=False)


class ErasureSource(Shape):
    uid = serializers.UUIDField()
    thread_id = serializers.CharField()
    message_id = serializers.CharField()


class Erasure(Shape):
    id = serializers.UUIDField(allow_null=True, help_text="Null for a dry run.")
    status = serializers.ChoiceField(
        ["preview", "pending", "done", "failed"],
        help_text="`failed`: hidden, and its job awaits a retry.",
    )
    target_type = serializers.ChoiceField(TargetType.values)
    counts = serializers.DictField(child=serializers.IntegerField())
    sources = ErasureSource(
        many=True, default=list, help_text="In a record's dry run: what `with_sources` takes."
    )
    created_at = Instant(allow_null=True)
    finished_at = Instant(allow_null=True)


@Endpoint(Erasure, takes=ErasureRequest, statuses=(202, 200))
def create_erasure(call: Call) -> object:
    """Erase a record, a message, a thread, a subject, a task or more, up to the workspace.

    It is hidden at once, and gone when the status is `done`. A dry run only counts, with a 200.
    """
    names: dict[str, Any] = dict(call.given)
    dry_run, with_sources = names.pop("dry_run"), names.pop("with_sources")
    target_type = _TARGETS.get(frozenset(names))
    if target_type is None:
        raise Invalid(
            "Give one of: memory_id; thread_id and message_id; thread_id; subject_id; task_id; "
            "operation_id; artifact_id; context_id; workspace."
        )
    if with_sources and target_type != TargetType.MEMORY:
        raise Invalid("Only a record has sources: give a memory_id.", field="with_sources")
    if target_type == TargetType.WORKSPACE:
        if dry_run:
            return WithStatus(200, workspaces.preview(call.actor, name=names["workspace"]))
        return workspaces.erase_workspace(call.actor, name=names["workspace"])
    call.actor.require(Right.ERASE)
    target_id = LOCATORS[target_type].resolve(call.actor, **names)
    if dry_run:
        preview = erase.preview(call.actor, target_type, target_id, with_sources=with_sources)
        return WithStatus(200, preview)
    return erase.erase(call.actor, target_type, target_id, with_sources=with_sources)


@Endpoint(Erasure, takes=Paging)
def list_erasures(call: Call) -> object:
    """List the receipts of erasures, newest first."""
    return erase.list_erasures(call.actor)


@Endpoint(Erasure)
def get_erasure(call: Call, id: UUID) -> object:
    """Read the receipt of an erasure."""
    return erase.get_erasure(call.actor, id)


urlpatterns = [
    route("erasures/", get=list_erasures, post=create_erasure),
    route("erasures/<uuid:id>/", get=get_erasure),
]
