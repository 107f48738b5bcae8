"""Correcting a record: we were wrong, and a new version says what is right."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from django.utils.translation import gettext as _

from agents.access.actor import Actor
from agents.access.roles import Right
from agents.core import limits
from agents.core.errors import Conflict, Forbidden
from agents.core.ids import canonical_json, new_id
from agents.memory import amending, documents, evidence, objections, reconcile, rulings
from agents.memory.candidates import Candidate, voice_of
from agents.memory.claims import (
    CORRECTABLE,
    NOTES,
    Citation,
    Source,
    check_period,
    line_of_key,
    seal,
)
from agents.memory.derivation import source_fields
from agents.memory.edit import Edit
from agents.memory.editing import editing_record
from agents.memory.models import Record
from agents.memory.objections import Objection
from agents.memory.reconcile import Outcome, Result, audited
from agents.memory.screening import screen_fields
from agents.memory.vocabulary import (
    IN_LINE,
    STRENGTH,
    Act,
    EvidenceKind,
    Ground,
    Request,
    ReviewReason,
    Standing,
)


@dataclass(frozen=True, kw_only=True)
class Correction:
    # Any of `CONTENT`, `NOTES`, `valid_from` and `valid_to`. What is not named stays.
    fields: Mapping[str, Any] = field(default_factory=dict)
    evidence_kind: str | None = None
    citations: Sequence[Citation] = ()
    derived_from: Sequence[Source] | None = None


def correct(actor: Actor, record_id: UUID, *, version: int, correction: Correction) -> Result:
    with editing_record(actor, record_id, version, citing=correction.citations) as (edit, record):
        if record.standing == Standing.RETRACTED:
            raise Conflict(
                _("This was marked as never true. Restore it first."), code="wrong_status"
            )
        _check_fits(record, correction)
        changes = _differences(record, correction.fields)
        notes = {name: changes.pop(name) for name in NOTES if name in changes}
        if correction.derived_from is not None:
            notes |= _rebuilt(actor, record, correction.derived_from)
            is_protected = record.decided_at and not actor.may(Right.DECIDE)
            if is_protected and not set(notes["source_ids"]) <= set(record.source_ids):
                # Whoever can change a source can take the record out of force.
                changes["source_ids"] = notes["source_ids"]
        references = evidence.look_up(actor, correction.citations)
        candidate = Candidate(_draft(edit, record, changes, correction), references, dated=True)
        evidence.check_not_erased(actor, candidate.draft, references)
        screen_fields(actor, record.subject_id, changes, references)
        if record.decided_at and not actor.may(Right.DECIDE):
            for name in notes.keys() & {"pinned", "review_after"}:
                raise Forbidden("A person decided on this record, and sets this.", field=name)
        if not changes:
            result = _annotate(edit, record, candidate, notes)
        elif record.is_document:
            result = amending.correct(edit, record, changes, notes)
        elif objection := _objection(edit, record, candidate, changes):
            result = _challenge(edit, record, candidate, objection, notes)
        else:
            result = _apply(edit, record, candidate, changes | notes)
        return audited(edit, "correct" if changes else "annotate", result)


def _check_fits(record: Record, correction: Correction) -> None:
    if record.is_document:
        amending.refuse(
            evidence=correction.citations,
            evidence_kind=correction.evidence_kind,
            derived_from=correction.derived_from,
        )
    else:
        documents.check_size(correction.fields.get("value"), limits.VALUE_BYTES)


def _differences(record: Record, fields: Mapping[str, Any]) -> dict[str, Any]:
    # Compared as JSON, in which 1 and true differ.
    changed = {
        name: value
        for name, value in fields.items()
        if canonical_json(value) != canonical_json(getattr(record, name))
    }
    if "valid_to" in changed:
        changed["ends_at"] = changed.pop("valid_to")
    return changed


def _rebuilt(actor: Actor, record: Record, sources: Sequence[Source]) -> dict[str, Any]:
    fields = source_fields(actor, record, sources)
    if record.review_reason == ReviewReason.SOURCE_CHANGED and sources:
        fields["review_reason"] = ""
        if record.standing == Standing.SUSPENDED:
            fields["standing"] = Standing.ACCEPTED
    return fields


def _draft(edit: Edit, record: Record, changes: dict[str, Any], correction: Correction) -> Record:
    draft = copy(record)
    for name, value in changes.items():
        setattr(draft, name, value)
    draft.external_id = ""
    if changes.keys() & {"valid_from", "ends_at"}:
        check_period(draft.valid_from, draft.ends_at)
    if changes.keys() & {"key", "scope"}:
        draft.line = line_of_key(draft) if draft.key else new_id()
        draft.asserted_at = edit.now
    seal(draft)
    if correction.evidence_kind:
        draft.evidence_kind = correction.evidence_kind
    elif changes and edit.actor.may(Right.DECIDE):
        draft.evidence_kind = EvidenceKind.HUMAN_EDIT
    elif "value" in changes or (changes and record.decided_at):
        # New words may restate the old evidence, but a new value is the agent's own claim.
        draft.evidence_kind = min(
            record.evidence_kind, EvidenceKind.AGENT_CLAIM, key=STRENGTH.__getitem__
        )
    return draft


def _objection(
    edit: Edit, record: Record, candidate: Candidate, changes: dict[str, Any]
) -> Objection | None:
    if edit.actor.may(Right.DECIDE):
        return None
    draft, voice = candidate.draft, voice_of(edit, candidate)
    if objection := objections.to_replacing(record, draft.evidence_kind, voice):
        return objection
    if record.standing == Standing.RIVAL:
        # Its evidence is already in dispute, but agents read it, so it must respect decisions.
        objection = objections.find(draft, voice)
        return objection if objection and objection.ground == Ground.PERSONS_DECISION else None
    if record.standing not in IN_LINE:
        return None
    was_called_off = record.ends_at == record.valid_from
    if draft.line != record.line or "valid_from" in changes or was_called_off:
        return objections.find(draft, voice)
    return objections.to_reviving(draft, voice)


def _challenge(
    edit: Edit, record: Record, candidate: Candidate, objection: Objection, notes: dict[str, Any]
) -> Result:
    """The record stays as it is. The wanted content becomes the challenger in a dispute."""
    draft = candidate.draft
    kept = (*CORRECTABLE, "workspace_id", "subject_id")
    fields = {name: notes.get(name, getattr(draft, name)) for name in kept}
    challenger = Record(**fields, asserted_at=edit.now, copy_of=[record.id])
    seal(challenger)
    request = Request.CORRECT if objection.held == record else Request.WRITE
    wanted = Candidate(challenger, candidate.references, dated=True, propose=True)
    return Result(record, reconcile.challenge(edit, wanted, objection, request).outcome)


def _apply(edit: Edit, record: Record, candidate: Candidate, changes: dict[str, Any]) -> Result:
    draft, decides = candidate.draft, edit.actor.may(Right.DECIDE)
    if draft.fingerprint != record.fingerprint or draft.wording != record.wording:
        changes["corrected_at"] = edit.now
    if draft.line != record.line:
        changes |= {"line": draft.line, "asserted_at": edit.now}
    # If an agent got this far against a decision, the subject has said something newer.
    changes |= {"evidence_kind": draft.evidence_kind, "decided_at": edit.now if decides else None}
    edit.revise(record, Act.CORRECT, **changes)
    # A person who moves only the dates is no source for the words.
    if candidate.references or (decides and "corrected_at" in changes):
        evidence.attach(edit, record, draft, candidate.references)
    if decides:
        rulings.uphold(edit, record, Act.CORRECT)
    return Result(record, Outcome.CHANGED)


def _annotate(edit: Edit, record: Record, candidate: Candidate, notes: dict[str, Any]) -> Result:
    """Nothing that the record claims has changed, so no decision is made or opposed."""
    kind = candidate.draft.evidence_kind
    if kind != record.evidence_kind and not record.decided_at:
        notes["evidence_kind"] = kind
    if notes:
        edit.revise(record, Act.ANNOTATE, **notes)
    if candidate.references:
        if kind == EvidenceKind.HUMAN_EDIT and not edit.actor.may(Right.DECIDE):
            candidate.draft.evidence_kind = EvidenceKind.AGENT_CLAIM
        evidence.attach(edit, record, candidate.draft, candidate.references)
    return Result(record, Outcome.CHANGED if notes or candidate.references else Outcome.REPEAT)
