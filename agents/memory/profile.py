"""The profile: the one value that each key has for a subject in a scope."""

from dataclasses import dataclass
from typing import Any

from django.db.models import Exists, OuterRef, Q
from django.utils import timezone

from agents.access.actor import Actor
from agents.access.subjects import find_subject
from agents.core import scopes
from agents.memory.models import Dispute, Record
from agents.memory.reading import visible_records
from agents.memory.status import covering
from agents.memory.vocabulary import Standing


@dataclass(frozen=True)
class Entry:
    record: Record
    disputed: bool

    @property
    def value(self) -> Any:
        return self.record.statement if self.record.value is None else self.record.value


def read_profile(actor: Actor, *, subject: str | None = None, scope: str = "") -> dict[str, Entry]:
    """The subject's value beats a shared one, and then the narrowest scope wins."""
    about = find_subject(actor, subject)
    records = (
        visible_records(actor)
        .filter(Q(subject=None) | Q(subject=about), covering(timezone.now()))
        .filter(standing=Standing.ACCEPTED, scope__in=scopes.enclosing(scope))
        .exclude(key="")
        .annotate(disputed=Exists(Dispute.objects.filter(held=OuterRef("id"), closed_at=None)))
    )
    weakest_first = sorted(records, key=lambda r: (r.key, r.subject_id is not None, len(r.scope)))
    return {record.key: Entry(record, record.disputed) for record in weakest_first}
