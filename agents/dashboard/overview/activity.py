"""What happened on each of the last days, in the current time zone."""

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

from django.db.models import Count
from django.db.models.functions import TruncDate
from django.utils import timezone

from agents.access.actor import Actor
from agents.core import limits
from agents.dashboard.overview import tallies
from agents.execution.operations.reading import EVER_UNKNOWN, list_operations


@dataclass(frozen=True)
class Day:
    date: date
    writes: int
    corrections: int
    unknown_outcomes: int


def last_days(actor: Actor) -> list[Day]:
    """Oldest first, up to today."""
    first = timezone.localdate() - timedelta(days=limits.OVERVIEW_DAYS - 1)
    dates = [first + timedelta(days=number) for number in range(limits.OVERVIEW_DAYS + 1)]
    edges = [timezone.make_aware(datetime.combine(day, time.min)) for day in dates]
    tallied = tallies.count_between(actor.workspace_id, edges)
    unknown = _unknown_outcomes(actor, edges)
    return [
        Day(day, writes, corrections, unknown.get(day, 0))
        for day, (writes, corrections) in zip(dates[:-1], tallied, strict=True)
    ]


def _unknown_outcomes(actor: Actor, edges: list[datetime]) -> dict[date, int]:
    """Not tallied: they are few, have indexes of their own, and go when they are erased."""
    operations = list_operations(actor, outcome=EVER_UNKNOWN, since=edges[0]).order_by()
    days = operations.annotate(day=TruncDate("created_at")).values_list("day")
    return dict(days.annotate(Count("id")))
