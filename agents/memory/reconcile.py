"""Reconciliation: decides what a claim is to what we know. Every way in ends here."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, replace
from datetime import UTC, timedelta
from enum import StrEnum
from typing import Any
from uuid import UUID

from django.db.models import Q, QuerySet

from agents.access import audit
from agents.access.roles import ActorType, Right
from agents.access.workspaces import get_workspace
from agents.core.errors import Conflict
from agents.core.ids import new_id
from agents.memory import (
    consequences,
    contradictions,
    doubts,
    evidence,
    likeness,
    objections,
    timeline,
)
from agents.memory.claims import line_of_key
from agents.memory.edit import Edit
from agents.memory.evidence import Reference
from agents.memory.models import Evidence, Record
from agents.memory.objections import Objection, Voice
from agents.memory.status import covering
from agents.memory.vocabulary import (
    IN_LINE,
    STRENGTH,
    Act,
    Ground,
    Kind,
    Request,
    ReviewReason,
    Standing,
    Verdict,
    at_least,
)

_WORTH_A_VERSION = timedelta(days=30)


class Outcome(StrEnum):
    CREATED = "created"
    REPEAT = "repeat"
    CHANGED = "changed"
    DISPUTED = "disputed"  # nothing in force was changed; a person will decide
    OVERRULED = "overruled"  # a person has already decided against this


@dataclass(frozen=True)
class Result:
    record: Record
    outcome: Outcome
    is_new: bool = False
    questioned: Sequence[UUID] = ()  # older records that are disputed because of it


@dataclass(frozen=True)
class Candidate:
    """A claim in the shape of a record that is not saved yet."""

    draft: Record
    references: Sequence[Reference]
    dated: bool  # the writer gave `valid_from`
    propose: bool = False
    compare: bool = False


def audited(edit: Edit, act: str, result: Result) -> Result:
    """Log the act, or what came of it if it was not simply carried out."""
    if result.outcome not in (Outcome.CREATED, Outcome.CHANGED):
        act = result.outcome.value
    audit.log(edit.actor, f"memory.{act}", result.record.id, result.record.subject_id)
    return result


def reconcile(edit: Edit, candidate: Candidate) -> Result:
    draft = candidate.draft
    relatives = likeness.relatives_of(draft, thorough=candidate.compare)
    if candidate.compare and not draft.is_event:
        likeness.take_for_a_repeat(draft, relatives)
    is_known = draft.key or relatives or (draft.external_id and named_like(draft).exists())
    if not (is_known or objections.ever_said(draft).exists()):
        # The commonest write. Nothing is there to repeat, to displace or to object.
        return admit(edit, candidate, split=False, unopposed=True)
    if seen := _seen_before(edit, candidate):
        return Result(edit.own(seen), Outcome.REPEAT)
    twin = _twin(draft, voice_of(edit, candidate))
    if twin and twin.standing in IN_LINE:
        _absorb(edit, edit.own(twin), candidate)
        return Result(edit.own(twin), Outcome.REPEAT)
    if twin:
        return _press_again(edit, edit.own(twin), candidate)
    voice, opposed = voice_of(edit, candidate), contradictions.among(draft, relatives)
    has_line = bool(draft.key) or _join_related_line(draft)
    if not has_line and (doubt := contradictions.join_line(draft, opposed, voice)):
        objection = objections.find(draft, voice)
        is_free = not (objection or waits(edit, candidate))
        if not (is_free and doubts.join_question(edit, doubt.held, candidate.references)):
            return challenge(edit, candidate, objection or doubt, Request.WRITE)
        draft.line = new_id()
    result = admit(edit, candidate)
    if result.outcome == Outcome.CREATED and draft.standing == Standing.ACCEPTED:
        return replace(result, questioned=contradictions.settle(edit, draft, opposed, voice))
    return result


def admit(
    edit: Edit, candidate: Candidate, *, split: bool = True, unopposed: bool = False
) -> Result:
    """Store the draft: in its line, as a proposal, or as the challenger in a dispute."""
    draft = candidate.draft
    if not unopposed and (objection := objections.find(draft, voice_of(edit, candidate))):
        return challenge(edit, candidate, objection, Request.WRITE)
    draft.standing = Standing.PROPOSED if waits(edit, candidate) else Standing.ACCEPTED
    if split and draft.standing == Standing.ACCEPTED:
        timeline.split_around(edit, draft)
    _store(edit, candidate)
    received = [found.message.received_at for found in candidate.references if found.message]
    is_extracted = edit.actor.party.type == ActorType.SYSTEM
    if is_extracted and received and draft.standing == Standing.ACCEPTED:
        # How long the job waited for a worker must not decide which value holds.
        objections.dispute_weaker_successor(edit, draft, among=Q(created_at__gt=max(received)))
    return Result(draft, Outcome.CREATED, is_new=True)


def challenge(edit: Edit, candidate: Candidate, objection: Objection, request: Request) -> Result:
    draft, held = candidate.draft, edit.own(objection.held)
    # Extraction reads the past again. Nobody is asking, so nobody is bothered.
    is_settled = held.decided_at is not None and objection.ground != Ground.UNSURE
    rereads = edit.actor.party.type == ActorType.SYSTEM and is_settled
    if rereads and (said_so := objections.decided_on(draft).first()):
        # So that search marks or withholds this passage, as it does the first one.
        evidence.attach(edit, said_so, draft, candidate.references)
    if rereads or _was_turned_down(candidate):
        return Result(held, Outcome.OVERRULED)
    same = Record.objects.filter(
        challenges__held=held,
        challenges__request=request,
        challenges__closed_at=None,
        fingerprint=draft.fingerprint,
        ends_at=draft.ends_at,
        copy_of=draft.copy_of,
    )
    if draft.copy_of:
        same = same.filter(_same_correction(draft))
    if asked := same.first():
        if candidate.references:
            evidence.attach(edit, asked, draft, candidate.references)
        return Result(edit.own(asked), Outcome.DISPUTED)
    is_write = request == Request.WRITE and not waits(edit, candidate)
    draft.standing = objections.challenger_standing(objection) if is_write else Standing.PROPOSED
    _store(edit, candidate)
    objections.open_dispute(edit, objection, request, challenger=draft)
    return Result(draft, Outcome.DISPUTED, is_new=True)


def voice_of(edit: Edit, candidate: Candidate) -> Voice:
    return Voice(
        decides=edit.actor.may(Right.DECIDE),
        subject_spoke_at=evidence.subject_spoke_at(candidate.draft, candidate.references),
    )


def waits(edit: Edit, candidate: Candidate) -> bool:
    """Whether it needs a person's approval even with nothing against it."""
    if candidate.draft.decided_at:
        return False
    kinds = get_workspace(edit.actor).needs_approval
    return candidate.propose or candidate.draft.evidence_kind in kinds


def named_like(draft: Record) -> QuerySet[Evidence]:
    """The occasions on which the draft's `external_id` was used for its subject, oldest first."""
    named = Evidence.objects.filter(
        workspace_id=draft.workspace_id,
        external_id=draft.external_id,
        record__subject=draft.subject_id,
        record__erasure_id=None,
    ).exclude(external_id="")
    return named.select_related("record").order_by("id") if draft.external_id else named.none()


def name_is_taken(record: Record) -> Conflict:
    detail = f"Record {record.id} has this external_id. Correct or supersede it."
    return Conflict(detail, field="external_id", code="external_id_differs")


def _store(edit: Edit, candidate: Candidate) -> None:
    edit.add(candidate.draft)
    evidence.attach(edit, candidate.draft, candidate.draft, candidate.references)


def _seen_before(edit: Edit, candidate: Candidate) -> Record | None:
    """The record that this very statement already went into, whatever has become of it since."""
    draft = candidate.draft
    if draft.external_id and (named := list(named_like(draft))):
        for row in reversed(named):
            if draft.fingerprint in (row.fingerprint, row.record.fingerprint):
                return row.record
        raise name_is_taken(named[-1].record)
    messages = {found.message.id for found in candidate.references if found.message}
    if not messages or len(messages) < len(candidate.references):
        return None
    known = Evidence.objects.filter(record__in=objections.neighbours(draft)).order_by("id")
    rows = known.filter(
        message__in=messages,
        fingerprint=draft.fingerprint,
        holds_from=draft.valid_from,
        kind=draft.evidence_kind,
    )
    if edit.actor.party.type != ActorType.SYSTEM:
        # An agent that insists on what a person changed is heard, in a dispute.
        rows = rows.filter(record__decided_at=None, record__review_reason="")
    found = list(rows)
    return found[0].record if {row.message_id for row in found} == messages else None


def _kin(draft: Record) -> QuerySet[Record]:
    """Records that claim the same. An event is the same only on the same day."""
    kin = objections.neighbours(draft).filter(objections.saying(draft))
    kin = kin.filter(Q(copy_of=[]) | Q(standing__in=IN_LINE))  # A wanted correction is not one.
    if draft.is_event:
        day = draft.valid_from.astimezone(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
        kin = kin.filter(valid_from__gte=day, valid_from__lt=day + timedelta(days=1))
    return kin


def _twin(draft: Record, voice: Voice) -> Record | None:
    """The record of which the draft is a repeat: it holds then, or is next to hold."""
    kin = _kin(draft).exclude(standing=Standing.RETRACTED)
    if draft.key and Record.objects.filter(line=draft.line).exists():
        kin = kin.filter(line=draft.line)
    holding = list(kin.filter(covering(draft.valid_from)))
    if holding:
        return max(holding, key=lambda record: record.standing in IN_LINE)
    upcoming = kin.filter(valid_from__gt=draft.valid_from).order_by("valid_from").first()
    if upcoming is None or upcoming.valid_to == upcoming.valid_from:
        return None
    if draft.ends_at and draft.ends_at < upcoming.valid_from:
        return None
    between = timeline.in_line(upcoming.line).filter(
        Q(valid_from__gt=draft.valid_from)
        | Q(valid_from=draft.valid_from, asserted_at__gt=draft.asserted_at),
        valid_from__lte=upcoming.valid_from,
    )
    if between.exclude(id=upcoming.id).exists():
        return None
    if upcoming.standing in IN_LINE:
        # It would start sooner, at the cost of the value before it.
        sooner = copy(draft)
        sooner.line = upcoming.line
        if objections.to_displacing(sooner, voice) or timeline.restatements(sooner):
            return None
    return upcoming


def _join_related_line(draft: Record) -> bool:
    """A fact with no key that returns takes its old line, where it meets what replaced it."""
    if draft.kind == Kind.EPISODIC:
        return False
    related = _kin(draft).order_by("-id").first() or objections.decided_on(draft).first()
    if related is None or related.scope != draft.scope:
        return False
    if Record.objects.filter(line=related.line).exclude(key="").exists():
        return False  # To have left Kazan, said again, does not end the home that came next.
    draft.line = related.line
    return True


def _absorb(edit: Edit, twin: Record, candidate: Candidate) -> None:
    """A repeat adds evidence. It adds no confidence, and takes nothing away from the record."""
    draft = candidate.draft
    stronger = STRENGTH[draft.evidence_kind] > STRENGTH[twin.evidence_kind]
    fields: dict[str, Any] = {"evidence_kind": draft.evidence_kind} if stronger else {}
    if draft.decided_at:
        fields |= {"decided_at": draft.decided_at}
    if twin.standing == Standing.SUSPENDED and _ends_suspension(twin, draft):
        fields |= {"standing": Standing.ACCEPTED, "review_reason": ""}
        fields |= {"source_ids": draft.source_ids, "source_versions": draft.source_versions}
    voice = voice_of(edit, candidate)
    if not waits(edit, candidate) and not voice.yields_to(twin):
        fields |= _extension(twin, draft) | _rewording(twin, draft, voice)
    later, due = voice.subject_spoke_at and draft.review_after, twin.review_after
    if later and due and later > due + _WORTH_A_VERSION:
        fields |= {"review_after": later}  # The person has just said that it still holds.
    if fields:
        edit.revise(twin, Act.REPEAT, **fields)
    # With no source and no date it is most likely our own answer coming back.
    if fields or candidate.references or candidate.dated or draft.external_id:
        evidence.attach(edit, twin, draft, candidate.references)


def _ends_suspension(twin: Record, draft: Record) -> bool:
    rebuilt = twin.review_reason == ReviewReason.SOURCE_CHANGED and draft.source_ids
    return bool(rebuilt or draft.decided_at)


def _rewording(twin: Record, draft: Record, voice: Voice) -> dict[str, Any]:
    """For a record that is suspended with its sibling, once the subject has said it anew."""
    is_sibling = twin.review_reason == ReviewReason.SOURCE_CHANGED and not twin.source_ids
    is_anew = voice.subject_spoke_at and voice.subject_spoke_at > twin.recorded_at
    if not (is_sibling and is_anew):
        return {}
    return {"standing": Standing.ACCEPTED, "review_reason": "", "statement": draft.statement}


def _extension(twin: Record, draft: Record) -> dict[str, Any]:
    """What the repeat knows and the record does not: an earlier start, a later end, a key."""
    fields: dict[str, Any] = {}
    if draft.ends_at and twin.ends_at and draft.ends_at > twin.ends_at:
        fields["ends_at"] = draft.ends_at
    if draft.key and not twin.key and Record.objects.filter(line=twin.line).count() == 1:
        fields |= {"key": draft.key, "value": draft.value, "line": line_of_key(draft)}
        twin.evidence.filter(fingerprint=twin.fingerprint).update(fingerprint=draft.fingerprint)
    if draft.valid_from < twin.valid_from:
        fields |= {"valid_from": draft.valid_from, "asserted_at": draft.asserted_at}
    return fields


def _press_again(edit: Edit, twin: Record, candidate: Candidate) -> Result:
    """A repeat of what waits for a person. Better evidence can settle it without one."""
    draft = candidate.draft
    draft.line = twin.line
    voice = voice_of(edit, candidate)
    objection = objections.find(draft, voice)
    stronger = STRENGTH[draft.evidence_kind] > STRENGTH[twin.evidence_kind]
    dispute = twin.challenges.filter(closed_at=None).first()
    gains = stronger or voice.subject_spoke_at is not None
    if gains and not (objection or voice.yields_to(twin) or waits(edit, candidate)):
        timeline.split_around(edit, draft)
        if dispute:
            consequences.close(edit, dispute, Verdict.ACCEPTED)
        # It holds from the evidence that carried it: the earlier claim had no standing.
        edit.revise(
            twin,
            Act.REPEAT,
            standing=Standing.ACCEPTED,
            review_reason="",
            evidence_kind=draft.evidence_kind if stronger else twin.evidence_kind,
            ends_at=draft.ends_at,
            decided_at=draft.decided_at,
            valid_from=draft.valid_from,
            asserted_at=draft.asserted_at,
        )
        evidence.attach(edit, twin, draft, candidate.references)
        return Result(twin, Outcome.REPEAT)
    if stronger:
        edit.revise(twin, Act.REPEAT, evidence_kind=draft.evidence_kind)
    if stronger or candidate.references or draft.external_id:
        evidence.attach(edit, twin, draft, candidate.references)
    return Result(twin, Outcome.DISPUTED if dispute else Outcome.REPEAT)


def _same_correction(draft: Record) -> Q:
    """A correction may leave the claim as it is, and be about any of these."""
    names = ("statement", "kind", "scope", "valid_from", "ends_at", "source_ids")
    return Q(**{name: getattr(draft, name) for name in names})


def _was_turned_down(candidate: Candidate) -> bool:
    """A person already weighed this claim in a dispute, and nothing new speaks for it."""
    draft = candidate.draft
    lost = objections.neighbours(draft).filter(
        fingerprint=draft.fingerprint,
        standing=Standing.RETRACTED,
        challenges__verdict=Verdict.KEPT,
        evidence_kind__in=at_least(draft.evidence_kind),
    )
    # One with no `decided_at` was about dates or words. The claim itself was not turned down.
    lost = lost.filter(Q(decided_at__isnull=False) | _same_correction(draft))
    messages = {found.message.id for found in candidate.references if found.message}
    weighed = Evidence.objects.filter(record__in=lost).values_list("message_id", flat=True)
    return lost.exists() and messages <= set(weighed)
