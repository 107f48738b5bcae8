"""Reconcile, write and index: one transaction, so that a run is all or nothing."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import datetime
from uuid import UUID

from django.db import transaction
from django.db.models import F, Max

from agents.access import locks
from agents.access.actor import Actor
from agents.access.models import Subject
from agents.consolidation import capture, runs, selection
from agents.consolidation.capture import Said
from agents.consolidation.findings import Finding, Reading, Skip
from agents.consolidation.models import Decision, Run
from agents.consolidation.privacy.choices import choices_of
from agents.consolidation.vocabulary import Outcome, Skipped
from agents.core import limits
from agents.core.errors import Erased
from agents.memory.claims import Citation, Claim
from agents.memory.models import Evidence, Record
from agents.memory.perishable import REVIEW_INTERVAL
from agents.memory.reconcile import Outcome as Reconciled
from agents.memory.reconcile import Result
from agents.memory.remember import remember
from agents.memory.vocabulary import EvidenceKind, Kind
from agents.threads.models import Thread

# The records that a message already stands behind, by its id, quote, evidence kind and key.
Drawn = dict[tuple[UUID | None, str, str, str], Record]
_BY_MODEL = (Skipped.NO_QUOTE, Skipped.UNSUPPORTED)

# Later apps add functions here, which give a claim what came with its message, by that one's id.
annotators: list[Callable[[Thread, UUID, Claim], Claim]] = []


@transaction.atomic
def write(run: Run, thread: Thread, batch: selection.Batch) -> None:
    subject = thread.subject
    assert subject is not None  # A run begins only on a thread that has one.
    locks.join_writers(run.workspace_id)
    locks.lock_memory(run.workspace_id, subject.id)
    runs.hold(run)
    # Since it was read, a message may have been erased, and the person may have paused.
    choices = choices_of(subject.id)
    waiting = capture.waiting().filter(id__in=[said.id for said in batch])
    flags = {row["id"]: row for row in waiting.values("id", "withheld", "off_record")}
    drawn = _drawn_before(subject, [said.id for said in batch if batch[said].findings])
    decisions: list[Decision] = []
    for said in sorted(batch, key=lambda said: (said.said_at, said.position)):
        if now := flags.get(said.id):
            current = replace(said, withheld=now["withheld"], off_record=now["off_record"])
            barred = selection.bar(current, choices)
            reading = barred or selection.allowed(said, batch[said], choices)
            decided = [*_skips(run, said, reading), *_keep(run, thread, said, reading, drawn)]
            decisions += sorted(decided, key=lambda decision: decision.start)
    waiting.update(awaits_consolidation=False)
    run.messages = len(flags)
    runs.succeed(run, decisions)


def _drawn_before(subject: Subject, message_ids: list[UUID]) -> Drawn:
    rows = Evidence.objects.filter(
        message__in=message_ids, record__subject=subject, record__erasure_id=None
    )
    rows = rows.select_related("record").defer("record__keywords")
    return {(row.message_id, row.quote, row.kind, row.record.key): row.record for row in rows}


def _keep(
    run: Run, thread: Thread, said: Said, reading: Reading, drawn: Drawn
) -> Iterator[Decision]:
    # A new value goes first, so that "I left Kazan" beside it finds nothing left to end.
    for found in sorted(_once_each(reading.findings), key=lambda found: not found.key):
        claim = _claim(thread, said, found)
        for annotate in annotators:
            claim = annotate(thread, said.id, claim)
        known = drawn.get((said.id, claim.citations[0].quote, _evidence_kind(found), claim.key))
        try:
            actor = Actor.system(run.workspace_id)
            result = Result(known, Reconciled.REPEAT) if known else remember(actor, claim)
        except Erased:
            yield _skipped(run, said, Skip(found.start, found.stop, Skipped.ERASED))
        else:
            place = {"message_id": said.id, "start": found.start, "stop": found.stop}
            yield runs.decision_on(run, result, **place, by_model=found.by_model)


def _once_each(findings: list[Finding]) -> list[Finding]:
    """A move is an event and a new home. As one record, it is corrected or erased in one act."""
    stated = [found for found in findings if not found.inferred]
    events = {(found.start, found.stop): found for found in stated if found.kind == Kind.EPISODIC}
    kept = [found for found in findings if found.inferred]
    for found in stated:
        if found.kind != Kind.EPISODIC:
            kept.append(replace(found, kind=events.pop((found.start, found.stop), found).kind))
    return [*kept, *events.values()]


def _skips(run: Run, said: Said, reading: Reading) -> list[Decision]:
    """Neighbours with one reason make one decision. Past the limit, a reason is noted once."""
    starts = [found.start for found in reading.findings]
    joined: list[Skip] = []
    for skip in sorted(reading.skips, key=lambda skip: skip.start):
        is_alike = joined and joined[-1].reason == skip.reason and skip.reason not in _BY_MODEL
        if is_alike and not any(joined[-1].stop <= start < skip.start for start in starts):
            joined[-1] = replace(joined[-1], stop=max(joined[-1].stop, skip.stop))
        elif len(joined) < limits.SKIPS_PER_MESSAGE or all(s.reason != skip.reason for s in joined):
            joined.append(skip)
    return [_skipped(run, said, skip) for skip in joined]


def _skipped(run: Run, said: Said, skip: Skip) -> Decision:
    return Decision(
        workspace_id=run.workspace_id,
        run=run,
        message_id=said.id,
        start=skip.start,
        stop=skip.stop,
        outcome=Outcome.SKIPPED,
        reason=skip.reason,
        by_model=skip.reason in _BY_MODEL,
    )


def _claim(thread: Thread, said: Said, found: Finding) -> Claim:
    assert thread.subject is not None
    start = _start(thread, said, found)
    if found.until and found.until <= start:
        # It is over, and when it began is not said: the words keep that better than a period.
        found = replace(found, key="", value=None, until=None)
    quote = said.text[found.start : found.stop]
    return Claim(
        subject=thread.subject.name,
        scope=said.scope,
        kind=found.kind,
        statement=found.statement,
        key=found.key,
        value=found.value,
        evidence_kind=_evidence_kind(found),
        citations=[Citation(thread_id=thread.name, message_id=said.name, quote=quote)],
        valid_from=start,
        valid_to=found.until,
        review_after=said.said_at + REVIEW_INTERVAL if found.ages else None,
        metadata={"topic": str(found.topic)} if found.topic else {},
        propose=found.inferred,
        compare=not found.inferred,
    )


def _evidence_kind(found: Finding) -> str:
    return EvidenceKind.INFERRED if found.inferred else EvidenceKind.USER_STATEMENT


def _start(thread: Thread, said: Said, found: Finding) -> datetime:
    """A move "last week" follows the old home, even if that was stated as current since then."""
    since = found.since or said.said_at
    if not found.key or found.until or since >= said.said_at:
        return since
    undated = Evidence.objects.filter(
        record__subject=thread.subject_id,
        record__scope=said.scope,
        record__key=found.key,
        holds_from=F("said_at"),
        holds_from__range=(since, said.said_at),
    ).exclude(record__value=found.value)
    latest: datetime | None = undated.aggregate(latest=Max("holds_from"))["latest"]
    return latest or since
