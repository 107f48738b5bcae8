"""Stores an imported fact, through the same reconciliation as any other."""

from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta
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
from agents.memory import acts, reconcile
from agents.memory.claims import Citation, Claim
from agents.memory.editing import editing_record
from agents.memory.models import Evidence, Record
from agents.memory.reconcile import Result
from agents.memory.remember import remember, supersede
from agents.memory.vocabulary import Act, Status
from agents.transfer.importing.erasing import is_erased_statement
from agents.transfer.importing.undoing import EVIDENCE
from agents.transfer.importing.writing import Writing
from agents.transfer.items.fact import Fact
from agents.transfer.models import Made
from agents.transfer.notes import Level, Note, Unfit
from agents.transfer.provenance import ref_of
from agents.transfer.vocabulary import Outcome, Thing

_ERASED = gettext_noop("This fact was erased here before, and is not brought back.")
_PAUSED = gettext_noop("Its subject has paused remembering.")
_EXCLUDED = gettext_noop("Its subject has excluded this topic.")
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
    *("review_after", "pinned", "metadata", "preconditions", "pitfalls", "verification"),
)
_MOMENT = timedelta(seconds=1)


def store_fact(writing: Writing, fact: Fact) -> None:
    said = msgspec.to_builtins(fact)
    mark = keyed_hash("imported", writing.job.workspace_id, said | {"place": None})
    if _is_here_already(writing, fact, mark):
        writing.tally(Thing.MEMORIES, Outcome.REPEATED)
        return
    subject = writing.subject(fact.subject)
    locks.lock_memory(writing.job.workspace_id, subject.id if subject else None)
    if subject:
        _check_is_allowed(subject, fact)
    ref = ref_of(writing.job.id, fact.place)
    result = _reconciled(writing, fact, subject, _claim(fact, ref))
    if result.outcome == reconcile.Outcome.OVERRULED:
        raise Unfit(_OVERRULED, code="overruled")
    if result.is_new and fact.status == Status.RETRACTED:
        acts.retract(writing.system, result.record.id, version=result.record.version)
    if result.is_new:
        writing.made(TargetType.MEMORY, result.record.id, mark=mark)
    elif added := result.record.evidence.filter(ref=ref).first():
        writing.made(EVIDENCE, added.id, mark=mark)
    if fact.valid_to and not result.is_new and result.record.valid_to is None:
        writing.notes.append(Note("end_not_taken", _STILL_OPEN, fact.place, Level.NOTICE))
    writing.tally(Thing.MEMORIES, _outcome(fact, result))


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
        raise Unfit(_PAUSED, code="remembering_paused")
    if choices.excludes(f"{fact.statement}\n{fact.key}\n{fact.value or ''}\n{fact.quote}"):
        raise Unfit(_EXCLUDED, code="topic_excluded")


def _claim(fact: Fact, ref: str) -> Claim:
    now = timezone.now()
    recorded_at = min(fact.recorded_at or now, now)
    valid_from, valid_to = _period(fact, recorded_at, now)
    citations = [Citation(ref=ref, quote="" if fact.evidence_ref else fact.quote)]
    if fact.evidence_ref:
        citations.insert(0, Citation(ref=fact.evidence_ref, quote=fact.quote))
    return Claim(
        **{name: getattr(fact, name) for name in _AS_GIVEN},
        shared=fact.subject is None,
        scope=scopes.normalise(fact.scope),
        external_id=fact.id,
        citations=citations,
        valid_from=valid_from,
        valid_to=valid_to,
        recorded_at=recorded_at if fact.recorded_at else None,
        # What was never true must not displace anything on its way to being retracted.
        propose=fact.status in (Status.PROPOSED, Status.RETRACTED),
    )


def _period(fact: Fact, recorded_at: datetime, now: datetime) -> tuple[datetime, datetime | None]:
    """One that the file calls ended is not in force here either, even if it gives no date."""
    end = fact.valid_to
    if end is None and fact.status in (Status.EXPIRED, Status.SUPERSEDED):
        ends = (fact.updated_at, now, (fact.valid_from or now) + _MOMENT)
        end = next(time for time in ends if time and (fact.valid_from or recorded_at) < time)
        end = end if fact.valid_from else min(end, now)
    start = fact.valid_from or recorded_at
    return min(start, end - _MOMENT) if end and end <= start else start, end


def _reconciled(writing: Writing, fact: Fact, subject: Subject | None, claim: Claim) -> Result:
    if fact.supersedes:
        old = _named(writing, subject, fact.supersedes)
        if old and (result := _in_place_of(writing, old, claim)):
            return result
        writing.notes.append(Note("no_predecessor", _NO_PREDECESSOR, fact.place, Level.NOTICE))
    try:
        return remember(writing.system, claim)
    except Conflict as conflict:
        if conflict.code != "external_id_differs":
            raise
    old = _named(writing, subject, fact.id)
    updated_at = timezone.now() if fact.is_latest else fact.updated_at
    if old and updated_at and updated_at > old.valid_from:
        newer = replace(claim, valid_from=updated_at, recorded_at=None)
        if result := _in_place_of(writing, old, newer):
            return result
    writing.notes.append(Note("id_taken", _ID_TAKEN, fact.place, Level.CHANGED))
    return remember(writing.system, replace(claim, external_id=""))


def _named(writing: Writing, subject: Subject | None, id: str) -> Record | None:
    probe = Record(workspace_id=writing.job.workspace_id, subject=subject, external_id=id)
    if occasion := reconcile.named_like(probe).last():
        return occasion.record
    with suppress(ValueError):
        own = Record.objects.filter(workspace_id=probe.workspace_id, subject=subject)
        return own.filter(id=UUID(id), is_document=False).first()
    return None


def _in_place_of(writing: Writing, old: Record, claim: Claim) -> Result | None:
    if claim.key not in ("", old.key):
        return None  # A successor takes its predecessor's key, and would lose its own.
    with suppress(Conflict, Invalid), transaction.atomic():
        if old.ends_at == claim.valid_from and not old.decided_at:
            # It ends because this begins, which is to be superseded and not to expire.
            with editing_record(writing.system, old.id, None) as (edit, record):
                edit.revise(record, Act.SUPERSEDE, ends_at=None)
        return supersede(writing.system, old.id, version=None, claim=claim)
    return None


def _outcome(fact: Fact, result: Result) -> Outcome:
    if result.outcome == reconcile.Outcome.DISPUTED and fact.status != Status.RETRACTED:
        return Outcome.DISPUTED
    return Outcome.CREATED if result.is_new else Outcome.REPEATED
