from typing import Any
from uuid import UUID

from rest_framework import serializers

from agents.access import workspaces
from agents.access.rest import Call, Endpoint, route
from agents.archives import archiving
from agents.core import limits
from agents.core.fields import BoundedList, Instant, Shape, Strict
from agents.memory.vocabulary import APPROVABLE
from agents.threads.api import Thread

_APPROVAL = "New records with these kinds of evidence wait for a person."
_CONTEXTS = "A context is deleted after so many days."
_CHECKPOINTS = "A checkpoint is deleted after so many days, unless it is the latest. Null: never."
_ARCHIVES = "A thread is archived after so many days with no activity. Null: never."


class Days(serializers.IntegerField):
    def __init__(self, **options: Any) -> None:
        super().__init__(min_value=1, max_value=limits.RETENTION_DAYS_MAX, **options)


class Kinds(BoundedList):
    child = serializers.ChoiceField([kind.value for kind in APPROVABLE])

    def to_internal_value(self, data: Any) -> list[str]:
        return list(dict.fromkeys(super().to_internal_value(data)))


class Workspace(Shape):
    id = serializers.UUIDField()
    name = serializers.CharField()
    needs_approval = Kinds(help_text=_APPROVAL)
    context_days = Days(help_text=_CONTEXTS)
    checkpoint_days = Days(allow_null=True, help_text=_CHECKPOINTS)
    archive_after_days = Days(allow_null=True, help_text=_ARCHIVES)
    created_at = Instant()


class WorkspaceChange(Strict):
    example = {"checkpoint_days": 90, "archive_after_days": 365}

    needs_approval = Kinds(required=False, max_length=limits.LIST_ITEMS, help_text=_APPROVAL)
    context_days = Days(required=False, help_text=_CONTEXTS)
    checkpoint_days = Days(required=False, allow_null=True, help_text=_CHECKPOINTS)
    archive_after_days = Days(required=False, allow_null=True, help_text=_ARCHIVES)


@Endpoint(Workspace)
def get_workspace(call: Call) -> object:
    """Read the workspace's settings."""
    return workspaces.get_workspace(call.actor)


@Endpoint(Workspace, takes=WorkspaceChange)
def configure_workspace(call: Call) -> object:
    """Change what needs approval, and how long things are kept.

    What is older than a new time begins to be deleted within minutes, and can't be brought back.
    """
    return workspaces.configure(call.actor, **call.given)


@Endpoint(Thread)
def archive_thread(call: Call, id: UUID) -> object:
    """Move a thread to compressed storage, and out of search.

    A job does the moving. Any use of the thread restores it.
    """
    return archiving.archive_thread(call.actor, id)


@Endpoint(Thread)
def restore_thread(call: Call, id: UUID) -> object:
    """Bring an archived thread back."""
    return archiving.restore_thread(call.actor, id)


urlpatterns = [
    route("threads/<uuid:id>/archive/", post=archive_thread),
    route("threads/<uuid:id>/restore/", post=restore_thread),
    route("workspace/", get=get_workspace, patch=configure_workspace),
]
