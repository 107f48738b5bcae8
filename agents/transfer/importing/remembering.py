"""Stores an imported fact, through the same reconciliation as any other."""

from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from uuid import UUID

import msgspec
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext_noop

from agents.access import locks
from agents.access.models import Subject
from agents.consolidation.privacy.choices import choices_of
from agents.core import scopes
from agents.core.errors import Conflict, Invalid
from agents.core.ids import keyed_hash
from agents.erasure.models import TargetType
from agents.erasure.tombstones import buried_among
from agents.memory import acts, evidence, reconcile, repeats, timeline
from agents.memory.claims import STEPS, Citation, Claim
from agents.memory.models import Evidence, Record
from agents.memory.reconcile import Result
from agents.memory.remember import remember, supersede
from agents.memory.vocabulary import Act, Standing, Status
from agents.transfer.importing import awaiting, periods
from agents.transfer.importing.erasing import is_erased_statement
from agents.transfer.importing.undoing import EVIDENCE
from agents.transfer.importing.writing import Writing
from agents.transfer.items.fact import Fact
from agents.transfer.models import Made
from agents.transfer.notes import EXCLUDED, PAUSED, Level, Note, Unfit
from agents.transfer.provenance import parse_ref, ref_of
from agents.transfer.vocabulary import Outcome, Thing

_ERASED = gettext_noop("This fact was erased here before, and is not brought back.")
_OVERRULED = gettext_noop("A person has decided against this here, and the decision stands.")
_ID_TAKEN = gettext_noop("Another record has this id, so this one was stored without it.")
_STILL_OPEN = gettext_noop(
    "The file gives this an end, but it is here already with none, and stays in use."
)
_NO_PREDECESSOR = gettext_noop(
    "The record that this supersedes is not here, or can't be replaced by it. It was stored alone."
)
_AS_GIVEN = (
    *("statement", "subject", "kind", "key", "value", "evidence_kind", "confidence"),
    *("review_after", "pinned", "metadata", *STEPS),
)


def store_fact(writing: Writing, fact: Fact) -> None:
    said = msgspec.to_builtins(fact)
    mark = keyed_hash("imported", writing.job.workspace_id, said | {"place": None})
    if _is_here_already(writing, fact, mark):
        writing.tally(Thing.MEMORIES, Outcome.REPEATED)
        return
    subject, began = writing.subject(fact.subject), timezone.now()
    ref = ref_of(writing.job.id, fact.place)
    evidence.restore_cited(writing.system, [Citation(ref=fact.evidence_ref)])
    locks.lock_memory(writing.job.workspace_id, subject.id if subject else None)
    if subject:
        _check_is_allowed(subject, fact)
    successor = awaiting.successor_of(writing, fact, subject)
    if successor and not _named(writing, subject, fact.id):
        fact = awaiting.dated_before(fact, successor)
    else:
        successor = None
    result = _reconciled(writing, fact, subject, _claim(writing, fact, subject, ref))
    record = result.record
    if result.outcome == reconcile.Outcome.OVERRULED:
        raise Unfit(_OVERRULED, code="overruled")
    outcome = Outcome.CREATED if result.is_new else Outcome.REPEATED
    if result.outcome == reconcile.Outcome.DISPUTED and fact.status != Status.RETRACTED:
        outcome = Outcome.DISPUTED
    if result.is_new:
        if fact.status == Status.RETRACTED:
            acts.retract(writing.system, record.id, version=record.version)
        periods.settle(writing, fact, record, began)
        if successor:
            awaiting.put_behind(writing, record.id, successor)
        writing.made(TargetType.MEMORY, record.id, mark=mark)
    else:
        _note_repeat(writing, fact, record, ref, mark)
        if _take_its_end(writing, fact, record):
            outcome = Outcome.CHANGED
    if fact.supersedes and not _named(writing, subject, fact.supersedes):
        awaiting.note(writing, record, fact.supersedes)
    writing.tally(Thing.MEMORIES, outcome)


def _note_repeat(writing: Writing, fact: Fact, record: Record, ref: str, mark: UUID) -> None:
    """It adds its sources to the record, and may move its start."""
    if own := record.evidence.filter(ref=ref).first():
        together = record.evidence.filter(recorded_at=own.recorded_at)
        for row in together.filter(ref__in={ref, fact.evidence_ref or ref}):
            writing.made(EVIDENCE, row.id, mark=mark)
        if record.version > 1 and record.recorded_at == own.recorded_at:
            periods.note_change(writing, record)


def _take_its_end(writing: Writing, fact: Fact, record: Record) -> bool:
    """A later file can end only what files have stated, and under the same id."""
    is_retracted, now = fact.status == Status.RETRACTED, timezone.now()
    has_end = fact.valid_to or periods.is_over(fact) or is_retracted
    if not has_end or record.valid_to or record.standing == Standing.RETRACTED:
        return False
    _start, end = periods.of(fact, record.valid_from, now)
    refs = record.evidence.values_list("ref", flat=True)
    is_the_files = all(parse_ref(ref) or (ref and ref == fact.evidence_ref) for ref in refs)
    is_same = fact.id and fact.id == record.external_id and not record.decided_at
    if is_same and is_the_files and not is_retracted and end and end > record.valid_from:
        periods.change(writing, record, Act.EXPIRE, ends_at=end)
        return True
    writing.notes.append(Note("end_not_taken", _STILL_OPEN, fact.place, Level.NOTICE))
    return False


def _is_here_already(writing: Writing, fact: Fact, mark: UUID) -> bool:
    """Whatever has become of it since: importing it again must not undo a correction."""
    workspace_id = writing.job.workspace_id
    earlier = list(Made.objects.filter(mark=mark).values_list("target_id", flat=True))
    if earlier and (
        Record.objects.filter(id__in=earlier).exists()
        or Evidence.objects.filter(id__in=earlier, record__erasure_id=None).exists()
    ):
        return True
    with suppress(ValueError):  # A file that was exported from here names records by their ids.
        own = Record.objects.filter(id=UUID(fact.id), workspace_id=workspace_id)
        if own.filter(subject__name=fact.subject, versions__statement=fact.statement).exists():
            return True
    if is_erased_statement(workspace_id, fact.subject, fact.statement) or (
        earlier and buried_among(earlier)
    ):
        raise Unfit(_ERASED, code="erased")
    return False


def _check_is_allowed(subject: Subject, fact: Fact) -> None:
    choices = choices_of(subject.id)
    if choices.paused:
        raise PAUSED.refusal()
    if choices.excludes(f"{fact.statement}\n{fact.key}\n{fact.value or ''}\n{fact.quote}"):
        raise EXCLUDED.refusal()


def _claim(writing: Writing, fact: Fact, subject: Subject | None, ref: str) -> Claim:
    now = timezone.now()
    recorded_at = min(fact.recorded_at or now, now)
    scope, aside = scopes.normalise(fact.scope), None
    if periods.is_over(fact) and periods.is_undated(fact) and not fact.supersedes:
        aside = periods.out_of_the_way(writing, subject, scope, fact.key)
    valid_from, valid_to = aside or periods.of(fact, recorded_at, now)
    citations = [Citation(ref=ref, quote="" if fact.evidence_ref else fact.quote)]
    if fact.evidence_ref:
        citations.insert(0, Citation(ref=fact.evidence_ref, quote=fact.quote))
    return Claim(
        **{name: getattr(fact, name) for name in _AS_GIVEN},
        shared=fact.subject is None,
        scope=scope,
        external_id=fact.id,
        citations=citations,
        valid_from=valid_from,
        valid_to=valid_to,
        recorded_at=recorded_at if fact.recorded_at else None,
        # What was never true must not displace anything on its way to being retracted.
        propose=fact.status in (Status.PROPOSED, Status.RETRACTED),
    )


def _reconciled(writing: Writing, fact: Fact, subject: Subject | None, claim: Claim) -> Result:
    if fact.supersedes:
        old = _named(writing, subject, fact.supersedes)
        if old and (result := _in_place_of(writing, old, _following(old, fact, claim))):
            return result
        writing.notes.append(Note("no_predecessor", _NO_PREDECESSOR, fact.place, Level.NOTICE))
    try:
        result = remember(writing.system, claim)
    except Conflict as conflict:
        if conflict.code != "external_id_differs":
            raise
        if result := _as_an_update(writing, fact, subject, claim):
            return result
        writing.notes.append(Note("id_taken", _ID_TAKEN, fact.place, Level.CHANGED))
        return remember(writing.system, replace(claim, external_id=""))
    is_changed_back = fact.id and not result.is_new and result.record.superseded_by
    return (_as_an_update(writing, fact, subject, claim) if is_changed_back else None) or result


def _following(old: Record, fact: Fact, claim: Claim) -> Claim:
    """With no date of its own, a successor begins where its predecessor has ended."""
    if periods.is_undated(fact) and old.ends_at and old.ends_at < timezone.now():
        return replace(claim, valid_from=old.ends_at)
    return claim


def _as_an_update(
    writing: Writing, fact: Fact, subject: Subject | None, claim: Claim
) -> Result | None:
    old = _named(writing, subject, fact.id)
    updated_at = timezone.now() if fact.is_latest else fact.updated_at
    if old and updated_at and updated_at > old.valid_from:
        return _in_place_of(writing, old, replace(claim, valid_from=updated_at, recorded_at=None))
    return None


def _named(writing: Writing, subject: Subject | None, id: str) -> Record | None:
    probe = Record(workspace_id=writing.job.workspace_id, subject=subject, external_id=id)
    if occasion := repeats.named_like(probe).last():
        return occasion.record
    with suppress(ValueError):
        own = Record.objects.filter(workspace_id=probe.workspace_id, subject=subject)
        return own.filter(id=UUID(id), is_document=False).first()
    return None


def _in_place_of(writing: Writing, old: Record, claim: Claim) -> Result | None:
    if claim.key not in ("", old.key):
        return None  # A successor takes its predecessor's key, and would lose its own.
    with suppress(Conflict, Invalid), transaction.atomic():
        has_made_way = _make_way(writing, old, claim)
        result = supersede(writing.system, old.id, version=None, claim=claim)
        if not has_made_way or (result.is_new and result.record.standing == Standing.ACCEPTED):
            return result
        transaction.set_rollback(True)  # It waits for a person, so the old one stays as it was.
    with suppress(Conflict, Invalid):
        return supersede(writing.system, old.id, version=None, claim=claim)
    return None


def _make_way(writing: Writing, old: Record, claim: Claim) -> bool:
    """The file's word that one follows the other counts for more than the old one's dates."""
    start = claim.valid_from
    if old.decided_at or claim.propose or start is None:
        return False
    fields: dict[str, datetime | None] = {}
    since = timeline.in_line(old.line).filter(valid_from__gt=start).exclude(id=old.id)
    if start < old.valid_from and not since.exists():
        fields["valid_from"] = start
    if old.ends_at == start or (fields and old.ends_at == old.valid_from):
        fields["ends_at"] = None  # It ends because this begins: it is superseded, not expired.
    if fields:
        periods.change(writing, old, Act.SUPERSEDE, **fields)
    return bool(fields)
