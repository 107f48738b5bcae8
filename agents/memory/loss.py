"""Follows erased words into the records and versions that took them over."""

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import groupby
from uuid import UUID

from django.db.models import Q

from agents.erasure.registry import Plan
from agents.memory.models import Record, Version

_NOTHING = UUID(int=0)

# Later apps doom here the records that they drew from something other than a message.
on_loss: list[Callable[["Loss"], None]] = []


@dataclass
class Loss:
    """A doomed record goes whole. One that stays may lose the words of earlier versions."""

    plan: Plan
    doomed: set[UUID]
    redacted: set[tuple[UUID, int]] = field(default_factory=set)  # a record's id, and a version

    def spread(self) -> set[UUID]:
        """Add what was copied or derived from anything lost, and give every doomed record."""
        seen: set[UUID | tuple[UUID, int]] = set()
        while fresh := (self.doomed | self.redacted) - seen:
            seen |= fresh
            copies = Record.objects.filter(copy_of__overlap=list(self.doomed & fresh))
            self.doomed.update(copies.values_list("id", flat=True))
            self._follow_sources([item if isinstance(item, UUID) else item[0] for item in fresh])
        return self.doomed

    def redact(self, record: Record, versions: list[Version]) -> None:
        """Blank these earlier versions of a record that stays."""
        self.plan.touched.add(record.id)
        self.redacted.update((record.id, version.version) for version in versions)
        self.plan.counts["versions"] += Version.objects.filter(
            id__in=[version.id for version in versions]
        ).update(
            redacted=True,
            statement="",
            key=record.key,
            scope=record.scope,
            value=None,
            preconditions=None,
            pitfalls=None,
            verification=None,
            metadata={},
            fingerprint=_NOTHING,
            wording=_NOTHING,
        )
        statements = {version.statement for version in versions} - {record.statement}
        claims = {version.fingerprint for version in versions} - {record.fingerprint}
        worded_so = record.evidence.filter(statement__in=statements)
        worded_so.filter(fingerprint__in=claims).update(fingerprint=_NOTHING)
        worded_so.update(statement=record.statement)
        # A copy that was merged into the record gave it its evidence, which may be the lost one.
        shares = Q(statement__in=statements) | Q(fingerprint__in=claims) | Q(evidence=None)
        copies = Record.objects.filter(shares, copy_of__contains=[record.id])
        self.doomed.update(copies.values_list("id", flat=True))

    def _follow_sources(self, source_ids: list[UUID]) -> None:
        derived = Version.objects.filter(
            source_ids__overlap=source_ids, record__erasure_id=None, redacted=False
        ).select_related("record")
        lost = [version for version in derived.order_by("record") if self._rests_on_loss(version)]
        for record, versions in groupby(lost, key=lambda version: version.record):
            if self._rests_on_loss(record):
                self.doomed.add(record.id)
            elif record.id not in self.doomed:
                # It was rebuilt or confirmed since. Only what it no longer says is lost.
                says = (record.statement, record.fingerprint)
                self.redact(record, [v for v in versions if (v.statement, v.fingerprint) != says])

    def _rests_on_loss(self, derived: Record | Version) -> bool:
        sources = zip(derived.source_ids, derived.source_versions, strict=True)
        return any(id in self.doomed or (id, n) in self.redacted for id, n in sources)
