"""The edges of a Graphiti or Zep graph. Each has two clocks, as a record does."""

from typing import Any

from django.utils.translation import gettext_noop

from agents.memory.vocabulary import Status
from agents.transfer.files.bundle import Source
from agents.transfer.files.times import instant
from agents.transfer.formats.facts import documents
from agents.transfer.formats.facts.foreign import translated
from agents.transfer.formats.facts.rows import Layout, Row, Rows
from agents.transfer.notes import Level, Note
from agents.transfer.options import Options

_NEVER_HELD = gettext_noop("This ended no later than it began, so it is imported as never true.")
_WITHDRAWN = gettext_noop("This was withdrawn with no end given, so it ends when it was withdrawn.")
_FIELDS = {
    **{"fact": "statement", "uuid": "id", "uuid_": "id", "user_id": "subject_id"},
    **{"valid_at": "valid_from", "invalid_at": "valid_to", "created_at": "recorded_at"},
    **{name: name for name in ("updated_at", "status")},
}
_SIGNS = {"valid_at", "invalid_at", "expired_at", "episodes", "source_node_uuid", "group_id"}
_DERIVED = {"fact_embedding", "score", "relevance"}


def _holds(source: Source, is_alone: bool) -> bool:
    return any(
        isinstance(each, dict)
        and "fact" in each
        and not {"uuid", "uuid_"}.isdisjoint(each)
        and not _SIGNS.isdisjoint(each)
        for each in documents.first_records(source)
    )


def _rows(source: Source, options: Options) -> Rows:
    for row in documents.json_rows(source, options):
        if not isinstance(row, Row):
            yield row
            continue
        edge: dict[str, Any] = dict(row.fields)
        # A group is often one user's graph, but the person who imports it knows better.
        if not (edge.get("user_id") or options.subject_id or options.shared):
            edge["user_id"] = edge.get("group_id")
        start, end, recorded, withdrawn = (
            instant(edge.get(name), options.timezone)
            for name in ("valid_at", "invalid_at", "created_at", "expired_at")
        )
        if withdrawn:
            edge["updated_at"] = edge["expired_at"]
        if withdrawn and not edge.get("invalid_at"):
            start, end, edge["invalid_at"] = start or recorded, withdrawn, edge["expired_at"]
            yield Note("withdrawn", _WITHDRAWN, row.place, Level.NOTICE)
        if start and end and end <= start:
            edge |= {"status": Status.RETRACTED.value, "invalid_at": None}
            yield Note("never_held", _NEVER_HELD, row.place, Level.CHANGED, value=end.isoformat())
        yield from translated(Row(row.place, edge), _FIELDS, _DERIVED)


LAYOUT = Layout(_holds, _rows)
