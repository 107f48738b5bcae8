"""A sentence may give two keys, as "I am a nurse at Initech" does. Each record says it all."""

from collections import defaultdict
from collections.abc import Collection
from uuid import UUID

from django.db.models import Q, QuerySet

from agents.access.roles import ActorType
from agents.memory import objections
from agents.memory.models import Record, Version


def siblings_of_any(records: Collection[Record]) -> set[UUID]:
    """`siblings_of` for many. Few have any, so one query first finds those that may."""
    keyed = {record.id: record for record in records if record.key}
    ever = set(Version.objects.filter(record__in=keyed).values_list("record", "wording"))
    alike = Record.objects.filter(
        Q(subject__in={record.subject_id for record in keyed.values()}) | Q(subject=None),
        workspace__in={record.workspace_id for record in keyed.values()},
        wording__in={wording for _id, wording in ever},
    )
    keys = defaultdict[tuple[UUID | None, UUID], set[str]](set)
    for subject_id, wording, key in alike.values_list("subject", "wording", "key"):
        keys[subject_id, wording].add(key)
    likely = {id for id, said in ever if keys[keyed[id].subject_id, said] - {"", keyed[id].key}}
    return {other for id in likely for other in siblings_of(keyed[id]).values_list("id", flat=True)}


def siblings_of(record: Record) -> QuerySet[Record]:
    """The records of other keys that were extracted in this one's words, and still have them."""
    if not record.key:
        return Record.objects.none()
    extracted = objections.neighbours(record).filter(
        versions__version=1, versions__actor_type=ActorType.SYSTEM
    )
    ever_worded = record.versions.values("wording")
    return extracted.filter(wording__in=ever_worded).exclude(key__in=["", record.key])
