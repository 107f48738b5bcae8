"""The records of a line follow each other by `valid_from`, each ending where the next begins."""

from datetime import datetime
from itertools import zip_longest
from uuid import UUID

from django.db.models import F, Max, Q, QuerySet

from agents.memory.edit import Edit
from agents.memory.models import Evidence, Record
from agents.memory.status import covering
from agents.memory.vocabulary import IN_LINE, STRENGTH, Act, Standing, at_least

_CARRIED_OVER = (
    *("workspace_id", "subject_id", "line", "standing", "review_reason", "kind", "scope", "key"),
    *("value", "preconditions", "pitfalls", "verification", "ends_at", "pinned"),
    *("source_ids", "source_versions"),
)


def in_line(line: UUID) -> QuerySet[Record]:
    """In order; a tie goes to the one said later. One called off before it began has no place."""
    records = Record.objects.filter(line=line, standing__in=IN_LINE)
    return records.exclude(ends_at=F("valid_from")).order_by("valid_from", "asserted_at", "id")


def displaced_by(newcomer: Record) -> Record | None:
    """The record that would be cut short if the newcomer joined its line."""
    wins_tie = Q(valid_from=newcomer.valid_from, asserted_at__gt=newcomer.asserted_at)
    others = in_line(newcomer.line).exclude(id=newcomer.id).exclude(wins_tie)
    return others.filter(covering(newcomer.valid_from)).last()


def line_up(edit: Edit) -> None:
    """Bring `valid_to` and `superseded_by` up to date in every line that the edit touched."""
    since: dict[UUID, datetime] = {}
    for change in list(edit.changes.values()):
        for record in filter(None, [change.before, change.after]):
            since[record.line] = min(record.valid_from, since.get(record.line, record.valid_from))
        if change.after.standing not in (*IN_LINE, Standing.RIVAL):
            _end(edit, change.after, None)
    for line, moment in since.items():
        line_up_from(edit, line, moment)


def line_up_from(edit: Edit, line: UUID, moment: datetime) -> None:
    some = list(Record.objects.filter(line=line, standing__in=(*IN_LINE, Standing.RIVAL))[:2])
    if len(some) == 1 and some[0].ends_at != some[0].valid_from:
        # As in most lines, there is nothing to put in order.
        _end(edit, edit.own(some[0]), None)
        return
    previous = in_line(line).filter(valid_from__lt=moment).aggregate(start=Max("valid_from"))
    records = edit.load(in_line(line).filter(valid_from__gte=previous["start"] or moment))
    for record, successor in zip_longest(records, records[1:]):
        _end(edit, record, successor)
    for rival in edit.load(Record.objects.filter(line=line, standing=Standing.RIVAL)):
        _end(edit, rival, in_line(line).filter(valid_from__gt=rival.valid_from).first())


def restatements(newcomer: Record) -> list[Evidence]:
    """When the value that the newcomer displaces was stated again, for a time after its start."""
    earlier = displaced_by(newcomer)
    if earlier is None or earlier.fingerprint == newcomer.fingerprint:
        return []
    restated = earlier.evidence.filter(
        Q(holds_from__gt=newcomer.valid_from)
        | Q(holds_from=newcomer.valid_from, said_at__gt=newcomer.asserted_at),
        fingerprint=earlier.fingerprint,
        kind__in=at_least(newcomer.evidence_kind),
    )
    if earlier.valid_to:
        restated = restated.filter(holds_from__lt=earlier.valid_to)
    later = list(restated.order_by("holds_from", "-said_at"))
    return later if later and len(later) < earlier.evidence.count() else []


def split_around(edit: Edit, newcomer: Record) -> None:
    """If the value that the newcomer displaces was stated again later, it holds again from then.

    That later statement was taken for a repeat. Without this, the order of arrival would matter.
    """
    if not (later := restatements(newcomer)):
        return
    earlier = later[0].record
    resumed = Record(
        **{name: getattr(earlier, name) for name in _CARRIED_OVER},
        statement=later[0].statement,
        evidence_kind=max((row.kind for row in later), key=STRENGTH.__getitem__),
        valid_from=later[0].holds_from,
        asserted_at=later[0].said_at,
    )
    edit.add(resumed)
    # A repeat in other words was noted under the fingerprint of the earlier record's words.
    moved = Evidence.objects.filter(id__in=[row.id for row in later])
    moved.update(record=resumed, fingerprint=resumed.fingerprint)


def end_of(record: Record, successor: Record | None) -> tuple[datetime | None, UUID | None]:
    """Its `valid_to` and `superseded_by`."""
    valid_to = record.ends_at
    if record.kept_until and not record.decided_at:
        valid_to = max(record.valid_from, min(record.kept_until, valid_to or record.kept_until))
    if successor and (valid_to is None or successor.valid_from < valid_to):
        return successor.valid_from, successor.id
    return valid_to, None


def _end(edit: Edit, record: Record, successor: Record | None) -> None:
    valid_to, superseded_by = end_of(record, successor)
    if (record.valid_to, record.superseded_by) != (valid_to, superseded_by):
        act = Act.SUPERSEDE if superseded_by else Act.RESUME
        edit.revise(record, act, valid_to=valid_to, superseded_by=superseded_by)
