"""Recognises a claim that a record already makes, and adds to that record what is new in it."""

from copy import copy
from datetime import UTC, timedelta
from typing import Any

from django.db.models import Q, QuerySet

from agents.access.roles import ActorType
from agents.core.errors import Conflict
from agents.memory import (
    consequences,
    evidence,
    objections,
    timeline,
)
from agents.memory.candidates import Candidate, voice_of, waits
from agents.memory.claims import line_of_key
from agents.memory.edit import Edit
from agents.memory.models import Evidence, Record
from agents.memory.objections import Voice
from agents.memory.status import covering
from agents.memory.vocabulary import (
    IN_LINE,
    STRENGTH,
    Act,
    ReviewReason,
    Standing,
    Verdict,
)

# A review date that would move by less is not worth a new version.
_WORTH_A_VERSION = timedelta(days=30)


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


def seen_before(edit: Edit, candidate: Candidate) -> Record | None:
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


def claiming_the_same(draft: Record) -> QuerySet[Record]:
    """Records that claim the same. An event is the same only on the same day."""
    kin = objections.neighbours(draft).filter(objections.saying(draft))
    kin = kin.filter(Q(copy_of=[]) | Q(standing__in=IN_LINE))  # A wanted correction is not one.
    if draft.is_event:
        day = draft.valid_from.astimezone(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
        kin = kin.filter(valid_from__gte=day, valid_from__lt=day + timedelta(days=1))
    return kin


def twin_of(draft: Record, voice: Voice) -> Record | None:
    """The record of which the draft is a repeat: it holds then, or is next to hold."""
    kin = claiming_the_same(draft).exclude(standing=Standing.RETRACTED)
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


def absorb(edit: Edit, twin: Record, candidate: Candidate) -> None:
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


def press_again(edit: Edit, twin: Record, candidate: Candidate) -> bool:
    """A repeat of what waits for a person. Better evidence can settle it without one.

    Gives whether the twin is still in dispute.
    """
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
        return False
    if stronger:
        edit.revise(twin, Act.REPEAT, evidence_kind=draft.evidence_kind)
    if stronger or candidate.references or draft.external_id:
        evidence.attach(edit, twin, draft, candidate.references)
    return dispute is not None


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
