"""Fits an archive's records in among those that are here, by the rules of any other write.

The archive has settled its own records against each other, so those raise no objections.
"""

from collections import defaultdict
from collections.abc import Iterator
from datetime import timedelta
from typing import TYPE_CHECKING
from uuid import UUID

from agents.core.ids import new_id
from agents.memory import consequences, objections, timeline
from agents.memory.claims import line_of_key
from agents.memory.edit import Edit
from agents.memory.models import Dispute, Record
from agents.memory.objections import Objection, Voice
from agents.memory.vocabulary import IN_LINE, Act, Request, ReviewReason, Standing
from agents.transfer.archive import rows, undoing
from agents.transfer.archive.converting import model_of
from agents.transfer.archive.ids import Ids
from agents.transfer.archive.storing.records import Arrival, Batch
from agents.transfer.models import Import, Made

if TYPE_CHECKING:
    from agents.transfer.archive.storing.memories import Case

_IMPORT = Voice()  # An import has no person's authority.
_INSTANT = timedelta(microseconds=1)


def line_for(batch: Batch, line: list[rows.Memory], ours: list[UUID], mark: UUID | None) -> UUID:
    """That of its key, of its members that are here, or of a record here that says the same.

    `mark` is None if the subject can have no such record.
    """
    if keyed := next((memory for memory in line if memory.line_of_key), None):
        return line_of_key(batch.sealed(keyed))
    members = Record.objects.filter(id__in=ours, subject=batch.subject_id, is_document=False)
    if member := members.only("line").last():
        return member.line
    open_ended = (m for m in line if m.standing in IN_LINE and not m.superseded_by)
    for record in map(batch.sealed, open_ended if mark else ()):
        twins = objections.neighbours(record).filter(fingerprint=record.fingerprint)
        twins = twins.filter(standing__in=IN_LINE, is_document=False, kind=record.kind)
        if record.is_event:
            twins = twins.filter(valid_from=record.valid_from)
        for twin in twins.order_by("-id"):
            if not Made.objects.filter(mark=mark, target_id=twin.id).exists():
                return twin.line
    return new_id()


def join(edit: Edit, arrivals: list[Arrival], mark: UUID, *, is_alone: bool) -> int:
    """Gives how many are disputed. `is_alone`: the subject came with this import."""
    lines = defaultdict(list)
    for each in arrivals:
        if not each.record.is_document:
            lines[each.record.line].append(edit.own(each.record))
        if each.lost_successor and each.record.standing == Standing.ACCEPTED:
            reason = ReviewReason.SUCCESSOR_ERASED
            edit.revise(each.record, Act.SUSPEND, standing=Standing.SUSPENDED, review_reason=reason)
    others = Record.objects.filter(line__in=lines).exclude(id__in=[a.record.id for a in arrivals])
    shared = set(others.values_list("line", flat=True))
    shared |= {each.record.line for each in arrivals if each.lost_successor}
    disputed = 0
    for line, records in lines.items():
        if line in shared or not is_alone:
            for record, objection in _objections(edit, line, records, mark):
                disputed += _give_way(edit, record, objection)
        if line in shared:
            timeline.line_up_from(edit, line, min(record.valid_from for record in records))
    return disputed


def add_disputes(edit: Edit, ids: Ids, cases: list["Case"], mark: UUID, job: Import) -> None:
    """Only those with a side that this import stored. The others are here, or were dealt with."""
    disputes = [case.dispute for case in cases]
    sides = ids.here(Record, (id for dispute in disputes for id in dispute.sides))
    records = {r.id: r for r in edit.load(Record.objects.filter(id__in=sides.values()))}
    stored = Made.objects.filter(job=job, mark=mark, target_id__in=records)
    new = set(stored.values_list("target_id", flat=True))
    placed = ids.place(
        dispute.id for dispute in disputes if new & set(map(sides.get, dispute.sides))
    )
    authors = ids.authors(dispute.actor_id for dispute in disputes)
    for case in (case for case in cases if case.dispute.id in placed):
        row = case.dispute
        found = [records[sides[id]] for id in row.sides if id in sides]
        challenger = records[sides[row.challenger_id]] if row.challenger_id in sides else None
        is_whole = len(found) == len(row.sides) and len({r.subject_id for r in found}) == 1
        # A challenger that was here already has had its own fate.
        is_moot = not row.closed_at and challenger is not None and challenger.id not in new
        if is_whole and not is_moot:
            dispute = model_of(
                Dispute,
                row,
                id=placed[row.id],
                workspace_id=ids.workspace_id,
                actor_id=authors[row.actor_id],
                held_id=found[0].id,
                challenger_id=challenger.id if challenger else None,
                cause_id=row.cause_id and sides[row.cause_id],
            )
            if not (challenger and not row.closed_at and _is_challenging(challenger)):
                dispute.save(force_insert=True)
                held = found[0]
                has_fallen = held.standing != Standing.ACCEPTED or held.has_ended(edit.now)
                if not row.closed_at and held.version != case.held_version and has_fallen:
                    consequences.lapse(edit, dispute)
        elif (
            challenger and challenger.standing == Standing.RIVAL and not _is_challenging(challenger)
        ):
            edit.revise(
                challenger, Act.SUSPEND, standing=Standing.PROPOSED, ends_at=challenger.ends_at
            )


def _is_challenging(record: Record) -> bool:
    return record.challenges.filter(closed_at=None).exists()


def _objections(
    edit: Edit, line: UUID, records: list[Record], mark: UUID
) -> Iterator[tuple[Record, Objection]]:
    theirs = timeline.in_line(line).exclude(id__in=[record.id for record in records])
    standing = edit.load(theirs)
    for record in sorted(records, key=lambda record: (record.valid_from, record.asserted_at)):
        if record.standing not in IN_LINE or record.ends_at == record.valid_from:
            continue
        held = next((other for other in reversed(standing) if _displaces(record, other)), None)
        found = [objections.to_reviving(record, _IMPORT)]
        if held and held.standing == Standing.ACCEPTED:
            is_repeat = held.fingerprint == record.fingerprint and not held.decided_at
            against = (
                None if is_repeat else objections.to_replacing(held, record.evidence_kind, _IMPORT)
            )
            found.insert(0 if held.decided_at else 1, against)
        real = (each for each in found if each and not undoing.is_as_imported(each.held, mark))
        if objection := next(real, None):
            yield record, objection
        elif held:
            standing.remove(held)  # It ends here, and so can't object to a later one.


def _displaces(record: Record, other: Record) -> bool:
    is_earlier = (other.valid_from, other.asserted_at) <= (record.valid_from, record.asserted_at)
    return is_earlier and (other.valid_to is None or other.valid_to > record.valid_from)


def _give_way(edit: Edit, record: Record, objection: Objection) -> bool:
    """Whether that takes a dispute. One that says the same only loses a tie to the held record."""
    held = objection.held
    is_repeat = held.fingerprint == record.fingerprint and held.line == record.line
    if is_repeat and held.standing == Standing.ACCEPTED and _displaces(record, held):
        times = {"valid_from": held.valid_from, "asserted_at": held.asserted_at - _INSTANT}
        edit.revise(record, Act.MERGE, **times)
        return False
    is_accepted = record.standing == Standing.ACCEPTED
    standing = objections.challenger_standing(objection) if is_accepted else Standing.PROPOSED
    edit.revise(record, Act.MERGE, standing=standing)
    objections.open_dispute(edit, objection, Request.WRITE, challenger=record)
    return True
