"""When a record comes up for review. The Inbox, To review and contexts all ask here.

That is at its `review_after`. A fact that ages, like a home or a job, needs no such date: it is
due a year after it was last stated, corrected or decided on.
"""

import re
from collections.abc import Sequence
from datetime import datetime
from functools import cache
from uuid import UUID

from django.db.models import Case, F, OuterRef, Q, QuerySet, Subquery, When
from django.db.models.functions import Greatest

from agents.core.sifting import among
from agents.memory.models import Evidence, Record
from agents.memory.perishable import AGEING_KEY, AGES, EARLIEST_REVIEW, IS_REVIEWED, REVIEW_INTERVAL
from agents.memory.vocabulary import Kind

_CONSIDERED = 300


def due(records: QuerySet[Record], now: datetime) -> QuerySet[Record]:
    """Those whose time has come, whatever their status, each with that time as `due_at`."""
    # An index has this, and leaves few rows to work the date out for.
    near = records.alias(earliest=EARLIEST_REVIEW).filter(IS_REVIEWED, earliest__lte=now)
    return near.annotate(due_at=_due_at()).filter(due_at__lte=now)


def longest_due(records: QuerySet[Record]) -> QuerySet[Record]:
    """The head of a queue that `due` gave, oldest first.

    Only the first to come up are weighed, since the date of each takes a look at its evidence.
    """
    first = among(records.order_by("earliest").values("id")[:_CONSIDERED])
    head = Record.objects.filter(first).select_related("subject").defer("keywords")
    return head.annotate(due_at=_due_at()).order_by("due_at", "id")


@cache
def _due_at() -> Case:
    latest = Evidence.objects.filter(record=OuterRef("id")).order_by("-said_at").values("said_at")
    said_at = Subquery(latest[:1])
    stated = Greatest("asserted_at", "decided_at", "corrected_at", said_at)
    # To say it again once its date has come is to answer the question.
    answered = AGES & Q(review_after__lte=said_at, created_at__lt=said_at)
    return Case(
        When(Q(review_after=None) | answered, then=stated + REVIEW_INTERVAL),
        default=F("review_after"),
    )


def due_among(records: Sequence[Record], now: datetime) -> set[UUID]:
    """It asks the database only if one of them may be due."""
    ids = [record.id for record in records if _may_be_due(record, now)]
    if not ids:
        return set()
    return set(due(Record.objects.filter(id__in=ids), now).values_list("id", flat=True))


def is_reviewed(record: Record) -> bool:
    """Whether it ever comes up for review."""
    is_fact = record.kind == Kind.SEMANTIC and not record.is_document
    return bool(record.review_after or (is_fact and re.match(AGEING_KEY, record.key, re.I)))


def _may_be_due(record: Record, now: datetime) -> bool:
    if record.review_after:
        return record.review_after <= now
    return record.asserted_at <= now - REVIEW_INTERVAL and is_reviewed(record)
