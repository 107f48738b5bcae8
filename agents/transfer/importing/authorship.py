"""Tells an import's writes from other background work, since both are made by the system."""

from collections.abc import Sequence

from agents.access.roles import ActorType
from agents.erasure.models import TargetType
from agents.memory.models import Record, Version
from agents.memory.vocabulary import Act, EvidenceKind
from agents.transfer.models import Made
from agents.transfer.provenance import parse_ref


def imported_among(record: Record, versions: Sequence[Version]) -> list[Version]:
    if not (versions := [each for each in versions if each.actor_type == ActorType.SYSTEM]):
        return []
    rows = record.evidence.filter(ref__startswith="import:").values_list("recorded_at", "ref")
    imports = {at: source[0] for at, ref in rows if (source := parse_ref(ref))}
    made = Made.objects.filter(
        job__in=imports.values(), kind=TargetType.MEMORY, target_id=record.id
    ).first()
    return [
        version
        for version in versions
        if version.recorded_at in imports
        or (made and version.recorded_at <= made.at)
        or (version.act == Act.CREATE and version.evidence_kind == EvidenceKind.IMPORTED)
    ]
