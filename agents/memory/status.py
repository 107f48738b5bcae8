"""Status is worked out on read, so a date takes effect whether or not a worker runs."""

from datetime import datetime

from django.db.models import Exists, F, OuterRef, Q

from agents.memory.models import Dispute, Snapshot
from agents.memory.vocabulary import BELIEVED, WAITING, Standing, Status


def status_of(record: Snapshot, now: datetime, *, challenged: bool = False) -> Status:
    if record.standing == Standing.RETRACTED:
        return Status.RETRACTED
    if record.standing in WAITING:
        return Status.PROPOSED
    if record.has_ended(now):
        return Status.SUPERSEDED if record.superseded_by else Status.EXPIRED
    if record.valid_from > now:
        return Status.SCHEDULED
    return Status.DISPUTED if challenged or record.standing == Standing.RIVAL else Status.ACTIVE


def having_status(status: str, now: datetime, *, record_id: str = "id") -> Q:
    """`status_of` in SQL, for records or, with `record_id="record_id"`, for versions."""
    disputes = Dispute.objects.filter(open_at(now), held_id=OuterRef(record_id))
    disputed = Q(standing=Standing.RIVAL) | Q(Exists(disputes))
    believed = Q(standing__in=BELIEVED)
    conditions: dict[str, Q] = {
        Status.RETRACTED: Q(standing=Standing.RETRACTED),
        Status.PROPOSED: Q(standing__in=WAITING),
        Status.SUPERSEDED: believed & ended(now) & Q(superseded_by__isnull=False),
        Status.EXPIRED: believed & ended(now) & Q(superseded_by=None),
        Status.SCHEDULED: believed & ~ended(now) & Q(valid_from__gt=now),
        Status.DISPUTED: holding_at(now) & disputed,
        Status.ACTIVE: holding_at(now) & ~disputed,
    }
    return conditions[status]


def holding_at(moment: datetime) -> Q:
    return Q(standing__in=BELIEVED) & covering(moment)


def covering(moment: datetime) -> Q:
    return Q(valid_from__lte=moment) & (Q(valid_to=None) | Q(valid_to__gt=moment))


def ended(now: datetime) -> Q:
    return Q(valid_to__isnull=False) & (Q(valid_to__lte=now) | Q(valid_to=F("valid_from")))


def open_at(moment: datetime) -> Q:
    """Matches the disputes that were open then."""
    return Q(opened_at__lte=moment) & (Q(closed_at=None) | Q(closed_at__gt=moment))
