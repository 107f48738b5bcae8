"""What waits for a person in the Inbox."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db.models import QuerySet, Subquery

from agents.access.actor import Actor
from agents.access.models import Workspace
from agents.dashboard import counting, inbox


@dataclass(frozen=True)
class Waiting:
    kind: str
    count: int
    oldest_at: datetime | None

    @property
    def is_capped(self) -> bool:
        return self.count >= counting.COUNT_CAP


def waiting_for_people(
    actor: Actor, queues: Mapping[str, QuerySet[Any]], counts: Mapping[str, int]
) -> list[Waiting]:
    oldest = {
        f"oldest_{kind}": Subquery(inbox.head_of(kind, rows).values(inbox.SINCE[kind])[:1])
        for kind, rows in queues.items()
    }
    times: Mapping[str, Any] = (
        Workspace.objects.filter(id=actor.workspace_id).values(**oldest).first() or {}
    )
    return [Waiting(kind, counts[kind], times.get(f"oldest_{kind}")) for kind in queues]
