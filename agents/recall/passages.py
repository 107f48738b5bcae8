"""An old message must not bring back a fact that has since changed or gone."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from agents.access.actor import Actor
from agents.memory.models import Evidence, Record
from agents.memory.reading import visible_records
from agents.memory.status import covering
from agents.memory.vocabulary import IN_LINE, Standing, Status
from agents.threads.models import Message

REASONS = ["corrected", Status.SUPERSEDED.value, Status.EXPIRED.value]


@dataclass(frozen=True)
class Outdated:
    memory_id: UUID
    reason: str
    quote: str
    current: Record | None  # what holds now, if anything does


def not_withheld(messages: QuerySet[Message]) -> QuerySet[Message]:
    """Leaves out messages behind a record that was retracted or erased, and replaced wordings."""
    # A turned-down change of dates is retracted too, while its claim stands in the held record.
    stands = Evidence.objects.filter(
        message=OuterRef("message"),
        fingerprint=OuterRef("fingerprint"),
        record__standing__in=IN_LINE,
    )
    retracted = Evidence.objects.filter(
        ~Exists(stands), message=OuterRef("id"), record__standing=Standing.RETRACTED
    )
    # Only an original is known as evidence, so a copy or a rewording could bring its fact back.
    wordings = Message.objects.filter(thread=OuterRef("thread"))
    revisions = wordings.exclude(revises="")
    newer = revisions.filter(
        Q(revises=OuterRef("name")) | Q(revises=OuterRef("revises")),
        position__gt=OuterRef("position"),
    )
    sources = wordings.filter(
        Q(name=OuterRef("revises")) | Q(revises=OuterRef("revises")) & ~Q(revises=""),
        Q(withheld=True) | Q(evidence__isnull=False),
        position__lt=OuterRef("position"),
    )
    return messages.filter(
        ~Exists(retracted),
        ~Exists(newer),
        Q(revises="") | ~Exists(sources),
        withheld=False,
        copy_of=None,
    )


def outdated_parts(actor: Actor, messages: Sequence[Message]) -> dict[UUID | None, list[Outdated]]:
    """By message: the facts drawn from it that no longer stand as they were said."""
    now = timezone.now()
    records = visible_records(actor)
    rows = Evidence.objects.filter(message__in=messages, record__in=records).select_related(
        "record"
    )
    stale = []
    for row in rows.order_by("id"):
        if row.record.has_ended(now):
            ended = Status.SUPERSEDED if row.record.superseded_by else Status.EXPIRED
            stale.append((row, ended.value))
        elif row.predates_correction_of(row.record):
            stale.append((row, "corrected"))
    lines = {row.record.line for row, _ in stale}
    holding = records.filter(covering(now), standing=Standing.ACCEPTED, line__in=lines)
    # A message can be evidence about somebody else, whose current value is not for this search.
    holding = holding.filter(Q(subject=None) | Q(subject__in={m.thread.subject for m in messages}))
    current = {record.line: record for record in holding}
    parts = defaultdict(list)
    for row, reason in stale:
        now_holds = current.get(row.record.line)
        parts[row.message_id].append(Outdated(row.record_id, reason, row.quote, now_holds))
    return parts
