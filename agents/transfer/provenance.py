"""The reference by which an imported record names its file and row."""

import re
from uuid import UUID

from agents.transfer.notes import Place, Unit

_REF = re.compile(
    rf"import:([0-9a-f]{{8}}(?:-[0-9a-f]{{4}}){{3}}-[0-9a-f]{{12}}):({'|'.join(Unit.values)}):(\d{{1,12}})"
)


def ref_prefix(import_id: UUID) -> str:
    return f"import:{import_id}:"


def ref_of(import_id: UUID, place: Place) -> str:
    return f"{ref_prefix(import_id)}{place.unit}:{place.number}"


def parse_ref(ref: str) -> tuple[UUID, Place] | None:
    found = _REF.fullmatch(ref)
    return (UUID(found[1]), Place(found[2], int(found[3]))) if found else None
