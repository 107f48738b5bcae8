"""An old message must not bring back a fact that has since changed or gone."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from agents.access.actor import Actor
from agents.core import prepared
from agents.memory.models import Evidence, Record
from agents.memory.reading import visible_records
from agents.memory.status import covering
from agents.memory.vocabulary import IN_LINE, Standing, Status
from agents.recall import echoes, unsaid
from agents.threads.models import Message

REASONS = ["corrected", Status.SUPERSEDED.value, Status.EXPIRED.value]

# Each part can start from an index of rare rows, so a subject's other messages are never read.
_OWN = "threads_message m JOIN own ON own.id = m.thread_id"
_SUSPECTS = f"""
    WITH own AS NOT MATERIALIZED (SELECT id FROM threads_thread WHERE subject_id = %s)
    SELECT m.id FROM {_OWN} WHERE m.erasure_id IS NOT NULL
    UNION ALL SELECT m.id FROM {_OWN} WHERE m.withheld
    UNION ALL SELECT m.id FROM {_OWN}
        JOIN memory_evidence e ON e.message_id = m.id JOIN memory_record r ON r.id = e.record_id
        WHERE r.workspace_id = %s AND r.standing = '{Standing.RETRACTED}'
    UNION ALL SELECT m.id FROM {_OWN} WHERE m.revises <> '' AND (m.thread_id, m.revises) IN (
        SELECT m.thread_id, COALESCE(NULLIF(m.revises, ''), m.name) FROM {_OWN}
        WHERE m.thread_id IN (SELECT m.thread_id FROM {_OWN} WHERE m.revises <> '')
            AND (m.withheld OR EXISTS (SELECT FROM memory_evidence WHERE message_id = m.id))
    )
"""
_ANY_CHANGED = """
    SELECT FROM memory_evidence e JOIN memory_record r ON r.id = e.record_id
    WHERE e.message_id = ANY(%s::uuid[]) AND (r.valid_to IS NOT NULL OR r.corrected_at IS NOT NULL)
    LIMIT 1
"""


@dataclass(frozen=True)
class Outdated:
    memory_id: UUID
    reason: str
    quote: str
    current: Record | None  # what holds now, if anything does


def withheld_from(workspace_id: UUID, subject_id: UUID) -> set[UUID]:
    """The subject's messages that may have passages, and must not be found."""
    rows = prepared.run(_SUSPECTS, [subject_id, workspace_id])
    if suspects := {id for (id,) in rows}:
        cleared = _not_withheld(Message.objects.filter(id__in=suspects))
        suspects.difference_update(cleared.values_list("id", flat=True))
    return suspects | unsaid.of_retracted(workspace_id, subject_id)


def retracted_claims() -> QuerySet[Evidence]:
    # A turned-down change of dates is retracted too, while its claim stands in the held record.
    stands = Evidence.objects.filter(
        message=OuterRef("message"),
        fingerprint=OuterRef("fingerprint"),
        record__standing__in=IN_LINE,
    )
    return Evidence.objects.filter(~Exists(stands), record__standing=Standing.RETRACTED)


def _not_withheld(messages: QuerySet[Message]) -> QuerySet[Message]:
    """Leaves out messages behind a record that was retracted or erased."""
    retracted = retracted_claims().filter(message=OuterRef("id"))
    # Only an original is known as evidence, so a rewording could bring its fact back.
    sources = Message.objects.filter(
        Q(name=OuterRef("revises")) | Q(revises=OuterRef("revises")) & ~Q(revises=""),
        Q(withheld=True) | Q(evidence__isnull=False),
        thread=OuterRef("thread"),
        position__lt=OuterRef("position"),
    )
    return messages.filter(~Exists(retracted), Q(revises="") | ~Exists(sources), withheld=False)


def outdated_parts(actor: Actor, messages: Sequence[Message]) -> dict[UUID | None, list[Outdated]]:
    """By message: the facts drawn from it, or repeated in it, that no longer stand as said."""
    now = timezone.now()
    repeats = echoes.among(messages, now)
    if not (repeats or prepared.run(_ANY_CHANGED, [prepared.array(m.id for m in messages)])):
        return {}
    records = visible_records(actor)
    rows = Evidence.objects.filter(message__in=messages, record__in=records)
    stale = [
        (row.message_id, row.record, row.quote)
        for row in rows.select_related("record").order_by("id")
        if row.record.has_ended(now) or row.predates_correction_of(row.record)
    ]
    marked = {(message_id, record.id) for message_id, record, _ in stale}
    repeated = records.in_bulk([id for _, id in repeats]) if repeats else {}
    for message_id, id in repeats:
        if id in repeated and (message_id, id) not in marked:
            stale.append((message_id, repeated[id], ""))
            marked.add((message_id, id))
    lines = {record.line for _, record, _ in stale}
    holding = records.filter(covering(now), standing=Standing.ACCEPTED, line__in=lines)
    # A message can be evidence about somebody else, whose current value is not for this search.
    holding = holding.filter(Q(subject=None) | Q(subject__in={m.thread.subject for m in messages}))
    current = {record.line: record for record in holding}
    parts = defaultdict(list)
    for source_id, record, quote in stale:
        ended = Status.SUPERSEDED if record.superseded_by else Status.EXPIRED
        reason = ended.value if record.has_ended(now) else "corrected"
        parts[source_id].append(Outdated(record.id, reason, quote, current.get(record.line)))
    return parts
