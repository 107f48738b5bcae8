"""When a record comes up for review. The Inbox, To review and contexts all ask here.

That is at its `review_after`. A fact that ages, like a home or a job, needs no such date: it is
due a year after it was last stated, corrected or decided on.
"""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta
from uuid import UUID

from django.db.models import Case, F, OuterRef, Q, QuerySet, Subquery, When
from django.db.models.functions import Greatest

from agents.memory.models import Evidence, Record
from agents.memory.vocabulary import Kind

REVIEW_INTERVAL = timedelta(days=365)

# Callers choose their own keys, so `homeCity`, `user.employer` and `Job title` count too.
_NAMES = (
    *("home", "home city", "city", "country", "location", "address", "home address", "residence"),
    *("lives in", "time zone", "phone", "phone number", "age"),
    *("employer", "company", "work", "work place", "works at", "school", "university"),
    *("role", "job", "job title", "occupation", "profession", "position", "team", "manager"),
    *("город", "адрес", "телефон", "возраст", "работа", "работодатель", "должность", "профессия"),
)
_GAP = "[ ._/-]?"
_KEY = f"^((user|profile|current){_GAP})*({'|'.join(_NAMES).replace(' ', _GAP)})$"
_AGES = Q(key__iregex=_KEY, kind=Kind.SEMANTIC, is_document=False) & ~Q(key="")


def due(records: QuerySet[Record], now: datetime) -> QuerySet[Record]:
    """Those whose time has come, whatever their status, each with that time as `due_at`."""
    latest = Evidence.objects.filter(record=OuterRef("id")).order_by("-said_at").values("said_at")
    said_at = Subquery(latest[:1])
    stated = Greatest("asserted_at", "decided_at", "corrected_at", said_at)
    # To say it again once its date has come is to answer the question.
    answered = Q(review_after__lte=said_at, created_at__lt=said_at)
    due_at = Case(
        When(_AGES & (Q(review_after=None) | answered), then=stated + REVIEW_INTERVAL),
        default=F("review_after"),
    )
    # Each half can start from an index, and leaves few rows to work the date out for.
    long_ago = Q(review_after=None, asserted_at__lte=now - REVIEW_INTERVAL) & _AGES
    near = records.filter(Q(review_after__lte=now) | long_ago)
    return near.annotate(due_at=due_at).filter(due_at__lte=now)


def due_among(records: Sequence[Record], now: datetime) -> set[UUID]:
    """It asks the database only if one of them may be due."""
    ids = [record.id for record in records if _may_be_due(record, now)]
    if not ids:
        return set()
    return set(due(Record.objects.filter(id__in=ids), now).values_list("id", flat=True))


def is_reviewed(record: Record) -> bool:
    """Whether it ever comes up for review."""
    is_fact = record.kind == Kind.SEMANTIC and not record.is_document
    return bool(record.review_after or (is_fact and re.match(_KEY, record.key, re.IGNORECASE)))


def _may_be_due(record: Record, now: datetime) -> bool:
    if record.review_after:
        return record.review_after <= now
    return record.asserted_at <= now - REVIEW_INTERVAL and is_reviewed(record)
