"""The artifacts that an actor may see."""

from uuid import UUID

from django.db.models import QuerySet

from agents.access.actor import Actor
from agents.access.roles import Right
from agents.erasure.tombstones import why_missing
from agents.execution.models import Artifact


def visible(actor: Actor) -> QuerySet[Artifact]:
    actor.require(Right.INSPECT)
    artifacts = Artifact.objects.select_related("subject", "task")
    bulky = ("line_index", "task__scratchpad", "task__artifact_refs", "task__external_refs")
    return actor.narrow(artifacts.defer(*bulky)).order_by("-id")


def list_artifacts(
    actor: Actor,
    *,
    name: str | None = None,
    task: str | None = None,
    subject: str | None = None,
    thread: str | None = None,
    sha256: str | None = None,
) -> QuerySet[Artifact]:
    """Newest first."""
    filters = {
        "name": name,
        "task__name": task,
        "subject__name": subject,
        "thread_name": thread,
        "sha256": sha256,
    }
    return visible(actor).filter(**{k: value for k, value in filters.items() if value is not None})


def get_artifact(actor: Actor, artifact_id: UUID) -> Artifact:
    if artifact := visible(actor).defer(None).filter(id=artifact_id).first():
        return artifact
    raise why_missing(actor, artifact_id)
