"""A sentence may give two keys, as "I am a nurse at Initech" does. Each record says it all."""

from django.db.models import QuerySet

from agents.access.roles import ActorType
from agents.memory import objections
from agents.memory.models import Record


def siblings_of(record: Record) -> QuerySet[Record]:
    """The records of other keys that were extracted in this one's words, and still have them."""
    if not record.key:
        return Record.objects.none()
    extracted = objections.neighbours(record).filter(
        versions__version=1, versions__actor_type=ActorType.SYSTEM
    )
    ever_worded = record.versions.values("wording")
    return extracted.filter(wording__in=ever_worded).exclude(key__in=["", record.key])
