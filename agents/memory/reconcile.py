"""Reconciliation: decides what a claim is to what we know. Every way in ends here."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from uuid import UUID

from django.db.models import Q

from agents.access import audit
from agents.access.roles import ActorType
from agents.core.ids import new_id
from agents.memory import (
    contradictions,
    doubts,
    evidence,
    likeness,
    objections,
    repeats,
    timeline,
)
from agents.memory.candidates import Candidate, voice_of, waits
from agents.memory.edit import Edit
from agents.memory.models import Evidence, Record
from agents.memory.objections import Objection
from agents.memory.vocabulary import (
    IN_LINE,
    Ground,
    Kind,
    Request,
    Standing,
    Verdict,
    at_least,
)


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
    is_known = draft.key or relatives or (draft.external_id and repeats.named_like(draft).exists())
    if not (is_known or objections.ever_said(draft).exists()):
        # The commonest write. Nothing is there to repeat, to displace or to object.
        return admit(edit, candidate, split=False, unopposed=True)
    if seen := repeats.seen_before(edit, candidate):
        return Result(edit.own(seen), Outcome.REPEAT)
    twin = repeats.twin_of(draft, voice_of(edit, candidate))
    if twin and twin.standing in IN_LINE:
        repeats.absorb(edit, edit.own(twin), candidate)
        return Result(edit.own(twin), Outcome.REPEAT)
    if twin:
        is_disputed = repeats.press_again(edit, edit.own(twin), candidate)
        return Result(edit.own(twin), Outcome.DISPUTED if is_disputed else Outcome.REPEAT)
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
    # Extraction only rereads old messages, so against a decision it opens no dispute.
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


def _store(edit: Edit, candidate: Candidate) -> None:
    edit.add(candidate.draft)
    evidence.attach(edit, candidate.draft, candidate.draft, candidate.references)


def _join_related_line(draft: Record) -> bool:
    """A fact with no key that returns takes its old line, where it meets what replaced it."""
    if draft.kind == Kind.EPISODIC:
        return False
    related = (
        repeats.claiming_the_same(draft).order_by("-id").first()
        or objections.decided_on(draft).first()
    )
    if related is None or related.scope != draft.scope:
        return False
    if Record.objects.filter(line=related.line).exclude(key="").exists():
        return False  # To have left Kazan, said again, does not end the home that came next.
    draft.line = related.line
    return True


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
