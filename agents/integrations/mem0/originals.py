"""A memory that was imported from Mem0 keeps the id that it had there, as its `external_id`."""

from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from uuid import UUID

from agents.access.actor import Actor
from agents.core.errors import Conflict
from agents.integrations.mem0.entities import owned_records
from agents.memory.models import Evidence, Record
from agents.memory.reading import visible_records


def record_id(actor: Actor, memory_id: UUID) -> UUID:
    return record_ids(actor, [memory_id])[memory_id]


def record_ids(actor: Actor, memory_ids: Collection[UUID]) -> dict[UUID, UUID]:
    """An id that names nothing stands for itself, and is refused where the record is read."""
    found = {id: id for id in memory_ids}
    for id, records in _records_by_original_id(actor, memory_ids).items():
        if len(records) > 1:
            detail = f"Memories of several users were imported as {id}. Use an id from get_all."
            raise Conflict(detail)
        [found[id]] = records
    return found


def shown_ids(actor: Actor, records: Collection[Record]) -> dict[UUID, UUID]:
    """Each record's original id if that leads back to it, or else its own."""
    originals = {}
    for record in records:
        with suppress(ValueError):
            originals[record.id] = UUID(record.external_id)
    records_by_id = _records_by_original_id(actor, originals.values())
    kept = {
        id: original for id, original in originals.items() if records_by_id.get(original) == [id]
    }
    return {record.id: record.id for record in records} | kept


def earlier_imports(actor: Actor, record_ids: Collection[UUID]) -> list[UUID]:
    """What these superseded when they were imported again, changed. To Mem0 it is one memory."""
    named = owned_records(actor).exclude(external_id="")
    names = set(named.filter(id__in=record_ids).values_list("line", "external_id"))
    in_line = named.filter(line__in={line for line, _name in names}).exclude(superseded_by=None)
    rows = in_line.values_list("id", "line", "external_id")
    return [id for id, line, name in rows if (line, name) in names]


def _records_by_original_id(actor: Actor, ids: Collection[UUID]) -> dict[UUID, list[UUID]]:
    """Each subject's latest record with the id. A record's own id is never another's."""
    own = visible_records(actor).filter(id__in=ids).values_list("id", flat=True)
    # Evidence has the ids of all the memories that said the same, and became one record.
    named = Evidence.objects.filter(
        workspace_id=actor.workspace_id,
        external_id__in=[str(id) for id in set(ids) - set(own)],
        record__in=owned_records(actor).values("id"),
    )
    rows = named.exclude(external_id="").order_by("id")
    latest = defaultdict[UUID, dict[UUID, UUID]](dict)
    for name, subject_id, id in rows.values_list("external_id", "record__subject", "record"):
        latest[UUID(name)][subject_id] = id
    return {id: list(by_subject.values()) for id, by_subject in latest.items()}
