"""What Mem0's `get_all()` returns, from the platform or the library."""

from datetime import date
from typing import Any

from django.utils.translation import gettext_noop

from agents.integrations.mem0 import entities, metadata, times
from agents.transfer.files.bundle import Source
from agents.transfer.formats.facts import documents
from agents.transfer.formats.facts.foreign import translated
from agents.transfer.formats.facts.rows import Layout, Row, Rows
from agents.transfer.notes import Level, Note
from agents.transfer.options import Options

_ONE_PAGE = gettext_noop(
    "The file has exactly 20 memories, which is all that Mem0's get_all() gives by default. "
    "There may be more: export again with a higher top_k."
)
_DEFAULT_PAGE = 20
_FIELDS = {
    **{"memory": "statement", "user_id": "subject_id", "id": "id"},
    **{"created_at": "recorded_at", "updated_at": "updated_at", "valid_to": "valid_to"},
    "status": "status",
}
_SIGNS = {"user_id", "agent_id", "app_id", "run_id", "hash", "created_at", "categories"}
_DERIVED = {"hash", "score", "structured_attributes"}


def _holds(source: Source, is_alone: bool) -> bool:
    return any(
        isinstance(each, dict) and {"id", "memory"} <= each.keys() and not _SIGNS.isdisjoint(each)
        for each in documents.first_records(source)
    )


def _rows(source: Source, options: Options) -> Rows:
    count = 0
    for row in documents.json_rows(source, options):
        if isinstance(row, Row):
            count += 1
            yield from translated(_as_served(_with_end(row), options), _FIELDS, _DERIVED)
        else:
            yield row
    if count == _DEFAULT_PAGE:
        yield Note("mem0_default_page", _ONE_PAGE, level=Level.NOTICE)


LAYOUT = Layout(_holds, _rows)


def _as_served(row: Row, options: Options) -> Row:
    """As Mem0's routes here would have stored it, so that they give it back as Mem0 did."""
    fields: dict[str, Any] = dict(row.fields)
    labels = {name: value for name, value in metadata.labels_in(fields).items() if value}
    if not (fields.get("user_id") or options.subject_id or options.shared):
        fields["user_id"] = entities.stand_in_for(labels)
    given, categories = fields.get("metadata") or {}, fields.get("categories")
    if isinstance(given, dict):
        if isinstance(categories, list) and metadata.CATEGORIES not in given:
            given = metadata.with_categories(given, fields.pop("categories"))
        fields["metadata"] = metadata.stored(given, {}, None)
    return Row(row.place, fields)


def _with_end(row: Row) -> Row:
    """A memory holds through its last day, in UTC, and for good if that is no date."""
    fields: dict[str, Any] = dict(row.fields)
    try:
        last_day = date.fromisoformat(str(fields.get("expiration_date"))[:10])
        end = times.end_of(last_day)
    except (ValueError, OverflowError):
        return row
    if end.year == date.max.year:
        return row
    del fields["expiration_date"]
    return Row(row.place, fields | {"valid_to": end.isoformat()})
