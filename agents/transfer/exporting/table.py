"""Records as CSV, in a form that spreadsheets open as text and that imports back."""

import codecs
import csv
import json
from collections.abc import Iterator
from typing import IO, Any

from django.db.models import QuerySet

from agents.access.actor import Actor
from agents.access.models import Subject
from agents.core.paging import paginate
from agents.memory import outputs
from agents.memory.claims import STEPS
from agents.memory.describe import describe
from agents.memory.models import Record
from agents.memory.reading import visible_records
from agents.transfer.exporting.vocabulary import Delimiter
from agents.transfer.files import formulas
from agents.transfer.vocabulary import Thing

COLUMNS = (
    *("id", "subject_id", "shared", "statement", "kind", "status", "scope", "key", "value"),
    *("valid_from", "valid_to", "recorded_at", "evidence_kind", "evidence_ref", "confidence"),
    *("pinned", "review_after", "supersedes", "external_id", "version", "metadata"),
    *STEPS,
)
_HOLD_JSON = {"value", "metadata", *STEPS}
_BATCH = 200


def write_table(
    actor: Actor, subject: Subject | None, out: IO[bytes], delimiter: str
) -> dict[str, int]:
    """Every record in any status, oldest first."""
    records = visible_records(actor).order_by("id")
    # Without a byte-order mark, Excel reads the file in the system's own code page.
    table = csv.writer(codecs.getwriter("utf-8-sig")(out), delimiter=delimiter)
    table.writerow(COLUMNS)
    count = 0
    for row in _rows(actor, records.filter(subject=subject) if subject else records):
        if delimiter == Delimiter.SEMICOLON and row["confidence"] is not None:
            row["confidence"] = str(row["confidence"]).replace(".", ",")
        table.writerow(formulas.guarded(_cell(name, row[name])) for name in COLUMNS)
        count += 1
    return {Thing.MEMORIES.value: count}


def _rows(actor: Actor, records: QuerySet[Record]) -> Iterator[dict[str, Any]]:
    cursor: str | None = ""
    while cursor is not None:
        page = paginate(records, cursor=cursor, size=_BATCH)
        memories = describe(actor, page.items)
        for memory, shown in zip(memories, outputs.Memory(memories, many=True).data, strict=True):
            yield {**shown, "shared": memory.record.is_shared}
        cursor = page.next_cursor


def _cell(column: str, value: Any) -> str:
    if value is None or (column == "metadata" and not value):
        return ""
    if isinstance(value, str) and (column not in _HOLD_JSON or _is_plain(value)):
        return value
    return json.dumps(value, ensure_ascii=False)


def _is_plain(text: str) -> bool:
    """Whether it can't be taken for JSON, for nothing, or for text with stray spaces."""
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return bool(text) and text == text.strip()
    return False
