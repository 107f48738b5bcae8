"""The use cases that make a new record from a claim: remember and supersede."""

from dataclasses import replace
from uuid import UUID

from django.db import transaction
from django.utils.translation import gettext as _

from agents.access import locks
from agents.access.actor import Actor
from agents.access.models import Subject
from agents.access.roles import Right
from agents.access.subjects import subject_to_write
from agents.core import limits
from agents.core.errors import Conflict, Forbidden, Invalid
from agents.core.ids import new_id
from agents.memory import amending, documents, evidence, objections, reconcile, repeats, rulings
from agents.memory.candidates import Candidate, voice_of
from agents.memory.claims import CONTENT, NOTES, Claim, check_period, line_of_key, seal
from agents.memory.derivation import source_fields
from agents.memory.edit import Edit
from agents.memory.editing import editing, editing_record
from agents.memory.evidence import Reference
from agents.memory.models import Record
from agents.memory.reconcile import Result, audited
from agents.memory.screening import screen_fields
from agents.memory.vocabulary import IN_LINE, EvidenceKind, Request
from agents.threads.reading import list_threads


@transaction.atomic
def remember(actor: Actor, claim: Claim) -> Result:
    actor.require(Right.REMEMBER)
    locks.join_writers(actor.workspace_id)
    references = evidence.look_up(actor, claim.citations)
    subject = _subject_of(actor, claim, references)
    with editing(actor, subject.id if subject else None) as edit:
        if any(found.citation.message_id and not found.message for found in references):
            references = evidence.look_up(actor, claim.citations)  # It may have just arrived.
        candidate = _candidate(edit, claim, subject, references, decided=actor.is_person)
        return audited(edit, "create", reconcile.reconcile(edit, candidate))


def supersede(actor: Actor, record_id: UUID, *, version: int | None, claim: Claim) -> Result:
    """The world changed. The successor takes the old record's subject, scope, key and kind."""
    with editing_record(actor, record_id, version, citing=claim.citations) as (edit, old):
        if old.standing not in IN_LINE or old.superseded_by:
            raise Conflict(
                _("Only the latest accepted value can be replaced by a newer one."),
                code="wrong_status",
            )
        if claim.valid_from and claim.valid_from < old.valid_from:
            raise Invalid(
                _("The new value can't start before the old one. Correct the old one instead."),
                field="valid_from",
            )
        claim = replace(
            claim, kind=old.kind, scope=old.scope, key=old.key, pinned=claim.pinned or old.pinned
        )
        if old.is_document:
            screen_fields(actor, old.subject_id, vars(claim), [])
            return audited(edit, "supersede", amending.supersede(edit, old, claim))
        documents.check_size(claim.value, limits.VALUE_BYTES)
        references = evidence.look_up(actor, claim.citations)
        decided = actor.may(Right.DECIDE)
        candidate = _candidate(edit, claim, old.subject, references, decided=decided)
        new = candidate.draft
        new.line, new.asserted_at = old.line, edit.now
        new.valid_from = max(new.valid_from, old.valid_from)
        check_period(new.valid_from, new.ends_at)
        if new.fingerprint == old.fingerprint:
            raise Invalid(_("This says the same as the current record."), field="statement")
        named = list(repeats.named_like(new))
        if named and all(row.record.line != old.line for row in named):
            raise repeats.name_is_taken(named[-1].record)
        voice = voice_of(edit, candidate)
        if not decided and (objection := objections.to_succeeding(old, new, voice)):
            result = reconcile.challenge(edit, candidate, objection, Request.WRITE)
        else:
            result = reconcile.admit(edit, candidate, split=False, unopposed=decided)
        if decided:
            rulings.settle_in_favour_of(edit, old, winner=new)
        return audited(edit, "supersede", result)


def _subject_of(actor: Actor, claim: Claim, references: list[Reference]) -> Subject | None:
    if claim.shared:
        if actor.subject_id:
            raise Forbidden(_("Access that is bound to a subject can't change shared records."))
        return None
    if subject := subject_to_write(actor, claim.subject):
        return subject
    # By the thread, since the message may still be on its way.
    names = {found.citation.thread_id for found in references}
    threads = list_threads(actor).filter(name__in=names)
    cited = {thread.subject for thread in threads} - {None}
    if len(cited) > 1:
        detail = "The evidence is from several subjects' threads. Say whom this is about."
        raise Invalid(detail, field="subject_id")
    names_a_message = any(citation.message_id for citation in claim.citations)
    if names_a_message and not threads:
        detail = "The cited thread is not stored. Say whom this is about, or null if it is shared."
        raise Invalid(detail, field="subject_id")
    return cited.pop() if cited else None


def _candidate(
    edit: Edit, claim: Claim, subject: Subject | None, references: list[Reference], *, decided: bool
) -> Candidate:
    said_at = evidence.said_at(references) or claim.recorded_at or edit.now
    default_kind = EvidenceKind.HUMAN_EDIT if decided else EvidenceKind.AGENT_CLAIM
    draft = Record(
        workspace_id=edit.actor.workspace_id,
        subject=subject,
        **{name: getattr(claim, name) for name in (*CONTENT, *NOTES, "external_id")},
        evidence_kind=claim.evidence_kind or default_kind,
        valid_from=claim.valid_from or said_at,
        ends_at=claim.valid_to,
        asserted_at=said_at,
        recorded_at=claim.recorded_at or edit.now,
        decided_at=edit.now if decided else None,
    )
    draft.line = line_of_key(draft) if draft.key else new_id()
    for name, value in source_fields(edit.actor, draft, claim.derived_from).items():
        setattr(draft, name, value)
    check_period(draft.valid_from, draft.ends_at)
    seal(draft)
    evidence.check_not_erased(edit.actor, draft, references)
    screen_fields(edit.actor, draft.subject_id, vars(claim), references)
    dated = claim.valid_from is not None
    return Candidate(draft, references, dated, propose=claim.propose, compare=claim.compare)
