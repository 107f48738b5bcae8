"""A record together with what is always shown with it: status, evidence and rivals."""

from collections import defaultdict
from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from datetime import datetime
from operator import attrgetter
from uuid import UUID

from django.db.models import Q, QuerySet, Window
from django.db.models.functions import RowNumber
from django.utils import timezone

from agents.access.actor import Actor
from agents.core import limits, prepared
from agents.memory import ageing, documents
from agents.memory.models import SNAPSHOT_FIELDS, Dispute, Evidence, Record, Version
from agents.memory.reading import versions_known_at
from agents.memory.status import open_at, status_of
from agents.memory.vocabulary import IN_FORCE, IN_LINE, EvidenceKind, Status
from agents.threads.models import SPOKEN

# For each record: whether it is a side of an open dispute, and the record that it replaced.
# `OFFSET 0` has each looked up by its index, however small the table was when this was planned.
_TIES = f"""
    SELECT wanted,
        EXISTS (SELECT FROM memory_dispute WHERE held_id = wanted AND closed_at IS NULL OFFSET 0)
        OR EXISTS (
            SELECT FROM memory_dispute WHERE challenger_id = wanted AND closed_at IS NULL OFFSET 0
        ),
        (
            SELECT id FROM memory_record WHERE superseded_by = wanted AND erasure_id IS NULL
                AND standing = ANY('{prepared.array(IN_LINE)}') LIMIT 1
        )
    FROM unnest((SELECT %s::uuid[])) wanted
"""


@dataclass(frozen=True)
class Rivalry:
    """An open dispute, seen from one of its two sides."""

    dispute: Dispute
    role: str  # "held" or "challenger"
    rival: Record | None  # None when the challenge is an act, such as an expiry


@dataclass(frozen=True)
class Memory:
    record: Record
    status: Status
    evidence: list[Evidence]  # oldest first; only what points somewhere
    rivalries: list[Rivalry]
    supersedes: UUID | None
    location: documents.Location | None
    is_due: bool  # for review

    @property
    def in_force(self) -> bool:
        return self.status in IN_FORCE

    @property
    def evidence_ref(self) -> str | None:
        return next((row.ref for row in self.evidence if row.ref), None)


@dataclass(frozen=True)
class Case:
    """A dispute with both of its sides."""

    dispute: Dispute
    held: Memory
    challenger: Memory | None
    cause: Memory | None

    @property
    def status(self) -> str:
        return "closed" if self.dispute.closed_at else "open"


def describe(
    actor: Actor, records: Sequence[Record], *, known_at: datetime | None = None
) -> list[Memory]:
    """A fixed number of queries, however many records there are."""
    if not records:
        return []
    now = known_at or timezone.now()
    ids = [record.id for record in records]
    records = _as_known_at(records, known_at)
    if known_at:
        disputed, predecessors = ids, _predecessors_at(ids, known_at)
    else:
        ties = prepared.run(_TIES, [prepared.array(ids)])
        disputed = [id for id, is_disputed, _ in ties if is_disputed]
        predecessors = {id: old for id, _, old in ties}
    rivalries = _rivalries(disputed, known_at)
    evidence = _evidence(actor, ids, known_at)
    locations = documents.locate(records)
    due = ageing.due_among(records, now)
    return [
        Memory(
            record=record,
            status=status_of(record, now, challenged=bool(rivalries[record.id])),
            evidence=evidence[record.id],
            rivalries=rivalries[record.id],
            supersedes=predecessors.get(record.id),
            location=locations.get(record.line),
            is_due=record.id in due,
        )
        for record in records
    ]


def describe_one(actor: Actor, record: Record) -> Memory:
    return describe(actor, [record])[0]


def describe_disputes(actor: Actor, disputes: Sequence[Dispute]) -> list[Case]:
    sides = [side for dispute in disputes for side in dispute.sides]
    memories: dict[Record | None, Memory] = {
        memory.record: memory for memory in describe(actor, sides)
    }
    return [
        Case(d, memories[d.held], memories.get(d.challenger), memories.get(d.cause))
        for d in disputes
    ]


def visible_evidence(actor: Actor) -> QuerySet[Evidence]:
    """Evidence opens no conversation that is closed to the actor."""
    rows = Evidence.objects.filter(workspace_id=actor.workspace_id).exclude(ref="", quote="")
    if actor.subject_id:
        rows = rows.filter(Q(message=None) | Q(message__thread__subject_id=actor.subject_id))
    if actor.is_member:
        unlinked = Q(message=None) & ~Q(kind=EvidenceKind.TOOL_RESULT)
        rows = rows.filter(unlinked | Q(message__role__in=SPOKEN))
    return rows


def _rivalries(ids: list[UUID], known_at: datetime | None) -> dict[UUID, list[Rivalry]]:
    found: dict[UUID, list[Rivalry]] = defaultdict(list)
    if not ids:
        return found
    disputes = Dispute.objects.filter(open_at(known_at) if known_at else Q(closed_at=None))
    disputes = disputes.filter(Q(held__in=ids) | Q(challenger__in=ids))
    # The ORM is slow to order a query this wide.
    rows = sorted(disputes.select_related("held", "challenger", "cause"), key=attrgetter("id"))
    sides = [side for dispute in rows for side in dispute.sides]
    rivals: dict[UUID | None, Record] = {side.id: side for side in _as_known_at(sides, known_at)}
    for dispute in rows:
        rival = rivals.get(dispute.challenger_id or dispute.cause_id)
        found[dispute.held_id].append(Rivalry(dispute, "held", rival))
        if dispute.challenger_id:
            held = rivals.get(dispute.held_id)
            found[dispute.challenger_id].append(Rivalry(dispute, "challenger", held))
    return found


def _evidence(
    actor: Actor, ids: list[UUID], known_at: datetime | None
) -> dict[UUID, list[Evidence]]:
    rows = visible_evidence(actor).filter(record__in=ids)
    if known_at:
        rows = rows.filter(recorded_at__lte=known_at)
    # Usually there are too few for any record to have too many, and a window is slow to write.
    shown = list(rows[: limits.EVIDENCE_SHOWN + 1])
    if len(shown) > limits.EVIDENCE_SHOWN:
        rank = Window(RowNumber(), partition_by="record_id", order_by="id")
        # The ORM rewrites every column of a query that filters by a window, so this has just one.
        firsts = rows.values("id").alias(rank=rank).filter(rank__lte=limits.EVIDENCE_SHOWN)
        shown = list(Evidence.objects.filter(id__in=firsts))
    found: dict[UUID, list[Evidence]] = defaultdict(list)
    for row in sorted(shown, key=attrgetter("id")):
        found[row.record_id].append(row)
    return found


def _predecessors_at(ids: list[UUID], known_at: datetime) -> dict[UUID | None, UUID]:
    replaced = Q(standing__in=IN_LINE, superseded_by__in=ids, record__erasure_id=None)
    then = versions_known_at(known_at).filter(replaced)
    return dict(then.values_list("superseded_by", "record_id"))


def _as_known_at(records: Sequence[Record], known_at: datetime | None) -> Sequence[Record]:
    if known_at is None or not records:
        return records
    versions = {v.record_id: v for v in versions_known_at(known_at).filter(record__in=records)}
    return [_as_of(record, versions[record.id]) for record in records if record.id in versions]


def _as_of(record: Record, version: Version) -> Record:
    then = copy(record)
    for name in SNAPSHOT_FIELDS:
        setattr(then, name, getattr(version, name))
    return then
