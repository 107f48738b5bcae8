"""When an imported fact holds and when that was known, and what this does to its neighbours."""

from datetime import datetime, timedelta

from django.db.models import Max
from django.utils import timezone

from agents.access.actor import Actor
from agents.access.models import Subject
from agents.memory import timeline
from agents.memory.claims import line_of_key
from agents.memory.editing import editing_record
from agents.memory.models import Record, Snapshot
from agents.memory.vocabulary import Act, Standing, Status
from agents.transfer.importing.writing import Writing
from agents.transfer.items.fact import Fact
from agents.transfer.models import Import, Made

PERIOD = "period"  # a kind of `Made`, with the record's version from before the import

MOMENT = timedelta(seconds=1)
_PUT_BACK = ("valid_from", "ends_at", "evidence_kind")


def is_over(fact: Fact) -> bool:
    return fact.status in (Status.EXPIRED, Status.SUPERSEDED)


def is_undated(fact: Fact) -> bool:
    return not (fact.valid_from or fact.valid_to or fact.recorded_at)


def of(fact: Fact, recorded_at: datetime, now: datetime) -> tuple[datetime, datetime | None]:
    """One that the file calls ended is not in force here either, even if it gives no date."""
    end = fact.valid_to
    if end is None and is_over(fact):
        ends = (fact.updated_at, now, (fact.valid_from or now) + MOMENT)
        end = next(time for time in ends if time and (fact.valid_from or recorded_at) < time)
        end = end if fact.valid_from else min(end, now)
    start = fact.valid_from or recorded_at
    return min(start, end - MOMENT) if end and end <= start else start, end


def out_of_the_way(
    writing: Writing, subject: Subject | None, scope: str, key: str
) -> tuple[datetime, datetime] | None:
    """A moment before all the values of a key, in which one can't displace or dispute them."""
    probe = Record(workspace_id=writing.job.workspace_id, subject=subject, scope=scope, key=key)
    if key and (first := timeline.in_line(line_of_key(probe)).first()):
        end = min(first.valid_from, timezone.now()) - MOMENT
        return end - MOMENT, end
    return None


def change(writing: Writing, record: Record, act: Act, **fields: datetime | None) -> Record:
    """Of a record that was here before this fact. An undo puts it back."""
    changed = _revise(writing.system, record, act, **fields)
    note_change(writing, changed)
    return changed


def note_change(writing: Writing, record: Record) -> None:
    """Of its latest version."""
    noted = Made.objects.filter(job=writing.job, kind=PERIOD, target_id=record.id).first()
    writing.made(PERIOD, record.id, version=noted.version if noted else record.version - 1)


def put_back(job: Import, made: Made) -> bool:
    record = Record.objects.filter(id=made.target_id).first()
    if record is None:
        return True
    versions = record.versions.order_by("version")
    before, after = versions.get(version=made.version), versions.filter(recorded_at__lte=made.at)
    if _fields(record) == _fields(before):
        return True
    is_decided_since = record.decided_at != before.decided_at
    overtakes = record.superseded_by and record.valid_to and record.valid_to < before.valid_from
    if is_decided_since or overtakes or _fields(record) != _fields(after.last() or before):
        return False
    _revise(Actor.system(job.workspace_id), record, Act.UNDO, **_fields(before))
    return True


def settle(writing: Writing, fact: Fact, record: Record, began: datetime) -> None:
    """Gives a new record the history that the file tells of. `began` is before it was written."""
    if record.standing != Standing.ACCEPTED:
        return
    if is_over(fact) and is_undated(fact) and not fact.supersedes:
        # With a period of any length, it would cut short a value that arrives later.
        _revise(writing.system, record, Act.EXPIRE, ends_at=record.valid_from)
    if fact.recorded_at is None:
        return
    if fact.key or fact.supersedes:
        for replaced in Record.objects.filter(line=record.line, superseded_by=record.id):
            _date_back(replaced, began, record.created_at)
    end, noticed = None if record.superseded_by else fact.valid_to, fact.updated_at
    if end and noticed and record.recorded_at < noticed and end <= noticed < began:
        # It was recorded with no end, and got one when it was last updated.
        _date_back(_revise(writing.system, record, Act.EXPIRE), began, noticed)
        record.versions.filter(version=1).update(ends_at=None, valid_to=None)


def _date_back(record: Record, began: datetime, known_at: datetime) -> None:
    """The versions that were made just now, as far as the earlier ones allow."""
    earlier = record.versions.filter(recorded_at__lt=began).aggregate(last=Max("recorded_at"))
    if earlier["last"]:
        known_at = max(known_at, earlier["last"])
        if record.versions.filter(recorded_at__gte=began).update(recorded_at=known_at):
            Record.objects.filter(id=record.id).update(recorded_at=known_at)


def _revise(actor: Actor, record: Record, act: Act, **fields: object) -> Record:
    with editing_record(actor, record.id, None) as (edit, current):
        edit.revise(current, act, **fields)
    return current


def _fields(record: Snapshot) -> dict[str, object]:
    return {name: getattr(record, name) for name in _PUT_BACK}
