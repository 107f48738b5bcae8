"""`derived_from`: the records, at given versions, that another was worked out from."""

from collections.abc import Sequence
from typing import Any

from agents.access.actor import Actor
from agents.core.errors import Conflict, Invalid, StaleVersion
from agents.memory.claims import Source
from agents.memory.models import Record
from agents.memory.reading import visible_records
from agents.memory.vocabulary import Standing


def source_fields(actor: Actor, record: Record, sources: Sequence[Source]) -> dict[str, Any]:
    """The record's columns for these sources, each checked to be as the writer saw it."""
    found = visible_records(actor).in_bulk([source.id for source in sources])
    for index, source in enumerate(sources):
        field = f"derived_from[{index}]"
        stored = found.get(source.id)
        if stored is None or stored.id == record.id:
            raise Invalid("No other record has this id.", field=field)
        if not (stored.is_shared or (stored.subject_id and stored.subject_id == record.subject_id)):
            raise Invalid("A source must be shared, or about the same subject.", field=field)
        if stored.standing == Standing.RETRACTED:
            raise Conflict("This source was retracted.", field=field)
        if source.version not in (None, stored.version):
            raise StaleVersion(stored.version, field=field)
    ids = list(dict.fromkeys(source.id for source in sources))
    return {"source_ids": ids, "source_versions": [found[id].version for id in ids]}


def current_source_versions(record: Record) -> list[int]:
    versions = dict(Record.objects.filter(id__in=record.source_ids).values_list("id", "version"))
    pairs = zip(record.source_ids, record.source_versions, strict=True)
    return [versions.get(id, seen) for id, seen in pairs]
