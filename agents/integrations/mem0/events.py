"""An event says what became of an add. It is read from the messages and their evidence."""

from typing import Any
from uuid import UUID

from django.db.models import Exists, OuterRef, QuerySet

from agents.access.actor import Actor
from agents.consolidation import capture
from agents.consolidation.reading import list_runs
from agents.consolidation.vocabulary import RunStatus
from agents.core.errors import NotFound
from agents.integrations.mem0 import entities, showing
from agents.integrations.models import Mem0Addition
from agents.memory.models import Evidence
from agents.memory.reading import visible_records

SUCCEEDED, PENDING, FAILED = "SUCCEEDED", "PENDING", "FAILED"


def list_additions(actor: Actor) -> QuerySet[Mem0Addition]:
    """Newest first."""
    visible = Mem0Addition.objects.filter(conversation__in=entities.conversations(actor))
    return visible.select_related("conversation").order_by("-id")


def get_addition(actor: Actor, event_id: UUID) -> Mem0Addition:
    if addition := list_additions(actor).filter(id=event_id).first():
        return addition
    raise NotFound


def event_of(actor: Actor, addition: Mem0Addition) -> dict[str, Any]:
    status = _status(actor, addition)  # First, so that a success has all of its results.
    return {
        "id": addition.id,
        "event_type": "ADD",
        "status": status,
        "results": _results(actor, addition),
        "created_at": addition.created_at,
    }


def _status(actor: Actor, addition: Mem0Addition) -> str:
    if not capture.waiting().filter(id__in=addition.message_ids).exists():
        return SUCCEEDED
    runs = list_runs(actor).filter(thread=addition.conversation.thread_id)
    latest = runs.filter(started_at__gte=addition.created_at).first()
    return FAILED if latest and latest.status == RunStatus.FAILED else PENDING


def _results(actor: Actor, addition: Mem0Addition) -> list[dict[str, Any]]:
    """`NONE` stands for a memory that was there before."""
    own = Evidence.objects.filter(message__in=addition.message_ids)
    earlier = Evidence.objects.filter(record=OuterRef("record"), id__lt=OuterRef("id"))
    new = set(own.filter(~Exists(earlier)).values_list("record", flat=True))
    records = showing.once_each(visible_records(actor).filter(id__in=own.values("record")))
    labels = addition.conversation.labels.items()
    return [
        one | {"event": "ADD" if one["id"] in new else "NONE", "data": {"memory": one["memory"]}}
        for one in showing.memories(actor, list(records.order_by("id")), asked_for=labels)
    ]
