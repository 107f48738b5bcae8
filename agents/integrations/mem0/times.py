"""Mem0's dates, in terms of a record's."""

from datetime import UTC, date, datetime, time, timedelta

from django.db.models.functions import Least

from agents.memory.models import Record

DAY = timedelta(days=1)
# An add's `timestamp` dates what was said, and Mem0 gives that back as `created_at`.
CREATED_AT = Least("asserted_at", "created_at")


def created_at(record: Record) -> datetime:
    return min(record.asserted_at, record.created_at)


def end_of(day: date) -> datetime:
    """A memory still holds on its `expiration_date`."""
    return datetime.combine(day, time(), UTC) + DAY


def expiration_date(record: Record) -> date | None:
    return record.ends_at and (record.ends_at - timedelta.resolution).astimezone(UTC).date()


def start_before(end: datetime, start: datetime) -> datetime:
    """Mem0 takes a date that has passed. Such a record held on that day, as no period is empty."""
    return start if start < end else end - DAY
