"""Finds the assistant's replies that repeat a fact which was erased or retracted.

No record cites them, so they are known as in `echoes`: by the words of the value or the statement.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from uuid import UUID

from django.db.models import Exists, Min, OuterRef, QuerySet

from agents.core import prepared
from agents.memory.models import Evidence, Record, Version
from agents.memory.vocabulary import Standing
from agents.recall import echoes, terms
from agents.threads.models import Message, Speaker

_EVER, _NEVER = datetime.min.replace(tzinfo=UTC), datetime.max.replace(tzinfo=UTC)

# The terms are looked for as bytes first, so that few passages leave the database.
_REPLIES = """
    SELECT p.message_id, p.said_at, p.terms FROM recall_passage p
    WHERE p.owner = %s AND NOT p.by_user AND p.said_at BETWEEN %s AND %s
        AND EXISTS (SELECT FROM unnest(%s::bytea[]) term WHERE position(term IN p.terms) > 0)
"""
_ANY_RETRACTED = f"""
    SELECT FROM memory_record
    WHERE workspace_id = %s AND subject_id = %s AND standing = '{Standing.RETRACTED}' LIMIT 1
"""


@dataclass(frozen=True)
class Fact:
    subject_id: UUID | None
    wording: echoes.Wording
    since: datetime
    until: datetime


def facts_of(records: QuerySet[Record]) -> list[Fact]:
    """Each wording that the records have had, from when it was told to when it was retracted."""
    rows = records.filter(is_document=False).values_list(
        "id", "subject_id", "erasure_id", "recorded_at"
    )
    known = {
        id: (subject_id, _NEVER if erasure_id else recorded_at)
        for id, subject_id, erasure_id, recorded_at in rows
    }
    if not known:
        return []
    cited = Evidence.objects.filter(record__in=known, message__isnull=False)
    told = dict(cited.values_list("record").annotate(Min("message__created_at")))
    versions = Version.objects.filter(record__in=known, redacted=False)
    return [
        Fact(known[id][0], wording, told.get(id, _EVER), known[id][1])
        for id, statement, value in versions.values_list("record", "statement", "value").distinct()
        if (wording := echoes.wording_of(statement, value))
    ]


def replies(subject_id: UUID, facts: Sequence[Fact]) -> set[UUID]:
    """Those in the subject's conversations that repeat one of the facts."""
    if not facts:
        return set()
    by_term = defaultdict(list)
    for fact in facts:
        for term in fact.wording.clues:
            by_term[term].append(fact)
    period = min(fact.since for fact in facts), max(fact.until for fact in facts)
    sought = prepared.array(term.to_bytes(4, "little", signed=True) for term in by_term)
    found = set()
    for id, said_at, packed in prepared.run(_REPLIES, [subject_id, *period, sought]):
        said = terms.unpacked(packed)
        if any(
            fact.since <= said_at <= fact.until and fact.wording.is_in(said)
            for term in said & by_term.keys()
            for fact in by_term[term]
        ):
            found.add(id)
    return found


def of_retracted(workspace_id: UUID, subject_id: UUID) -> set[UUID]:
    """Worked out on reading, since a retraction can be undone."""
    if not prepared.run(_ANY_RETRACTED, [workspace_id, subject_id]):
        return set()
    own = Record.objects.filter(workspace_id=workspace_id, subject=subject_id)
    # A merged twin and a turned-down change of dates are retracted too, while their claim stands.
    stands = own.filter(fingerprint=OuterRef("fingerprint"), standing=Standing.ACCEPTED)
    wrong = own.filter(~Exists(stands), standing=Standing.RETRACTED).order_by("-recorded_at")
    latest = own.filter(id__in=wrong.values("id")[: echoes.CHANGES_KNOWN])
    return replies(subject_id, facts_of(latest))


def retracted_among(messages: Collection[Message]) -> set[UUID]:
    threads = {message.thread for message in messages if message.role == Speaker.ASSISTANT}
    owners = {(thread.workspace_id, thread.subject_id) for thread in threads if thread.subject_id}
    return {id for owner in owners for id in of_retracted(*owner)}
