"""What an operator does with saved cases: save, read, change, delete, and run as a suite."""

from dataclasses import dataclass, replace
from typing import Any
from uuid import UUID

import msgspec
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from agents.access import audit, locks, replays
from agents.access.actor import Actor
from agents.access.roles import Right
from agents.core import limits
from agents.core.errors import Conflict, Invalid
from agents.core.ids import fingerprint, new_id
from agents.erasure.tombstones import why_missing
from agents.evaluation.models import SavedCase
from agents.evaluation.saved import drafting, erasing
from agents.evaluation.saved.replay import Replay
from agents.evaluation.suite import Suite
from agents.memory.models import Record
from agents.memory.reading import get_record
from agents.threads.reading import list_threads

SUITE = "corrections"


@dataclass(frozen=True)
class Offer:
    """What saving a corrected record would do."""

    saved: SavedCase | None = None  # It has been done.
    obstacle: str = ""


def offer_for(actor: Actor, record: Record) -> Offer | None:
    """None if the record has no correction that this actor could save."""
    correction = actor.may(Right.OPERATE) and drafting.latest_correction(record)
    if not correction:
        return None
    if saved := _saved_from(correction):
        return Offer(saved=saved)
    try:
        drafting.draft(correction)
    except Conflict as refusal:
        return Offer(obstacle=refusal.detail)
    return Offer()


@transaction.atomic
def save_case(actor: Actor, record_id: UUID) -> tuple[SavedCase, bool]:
    """The case of the record's latest correction, and whether it is new."""
    actor.require(Right.OPERATE)
    locks.join_writers(actor.workspace_id)
    locks.lock_names(fingerprint("saved cases", actor.workspace_id))
    record = get_record(actor, record_id)
    if (correction := drafting.latest_correction(record)) is None:
        detail = _("What this memory says now is not a person's correction.")
        raise Conflict(detail, code="not_corrected")
    if saved := _saved_from(correction):
        return saved, False
    if list_cases(actor).count() >= limits.SAVED_CASES:
        detail = _("A workspace keeps %(limit)d saved cases at most. Delete some.")
        raise Conflict(detail % {"limit": limits.SAVED_CASES}, code="too_many_cases")
    replay, quoted = drafting.draft(correction)
    id = new_id()
    saved = SavedCase.objects.create(
        id=id,
        workspace_id=actor.workspace_id,
        actor_type=actor.party.type,
        actor_id=actor.party.id,
        record=record,
        version=correction.right.version,
        body=_body(replay, id),
        message_ids=[message.id for message in quoted],
        thread_ids=list({message.thread_id for message in quoted}),
    )
    audit.log(actor, "evaluation_case.save", id, record.subject_id)
    return saved, True


def list_cases(
    actor: Actor, *, subject: str | None = None, record_id: UUID | None = None
) -> QuerySet[SavedCase]:
    """Newest first."""
    actor.require(Right.OVERSEE)
    cases = actor.narrow(SavedCase.objects.all(), subject="record__subject")
    if subject is not None:
        cases = cases.filter(record__subject__name=subject)
    if record_id:
        cases = cases.filter(record=record_id)
    return cases.select_related("record__subject").defer("record__keywords").order_by("-id")


def get_case(actor: Actor, case_id: UUID) -> SavedCase:
    if saved := list_cases(actor).filter(id=case_id).first():
        return saved
    raise why_missing(actor, case_id)


def count_about(member: Actor) -> int:
    """The cases of a member's records, and those that quote their conversations."""
    cases = SavedCase.objects.filter(workspace_id=member.workspace_id)
    quoting = Q(thread_ids__overlap=list_threads(member).order_by().values("id"))
    return cases.filter(Q(record__subject=member.subject_id) | quoting).count()


@transaction.atomic
def change_case(actor: Actor, case_id: UUID, **changes: Any) -> SavedCase:
    """Any of `question`, `evidence` and `stale`. Earlier runs keep the case as it was."""
    actor.require(Right.OPERATE)
    locks.join_writers(actor.workspace_id)
    locks.lock_names(fingerprint("saved cases", actor.workspace_id))
    saved = get_case(actor, case_id)
    body = _body(replace(saved.replay, **changes), saved.id)
    SavedCase.objects.filter(id=saved.id).update(body=body)
    audit.log(actor, "evaluation_case.update", saved.id, saved.record.subject_id)
    return get_case(actor, case_id)


@transaction.atomic
def delete_case(actor: Actor, case_id: UUID) -> None:
    """With its copies in every run: only through their case could an erasure find them."""
    actor.require(Right.OPERATE)
    locks.exclude_writers(actor.workspace_id)
    saved = get_case(actor, case_id)
    audit.log(actor, "evaluation_case.delete", saved.id, saved.record.subject_id)
    replays.forget_answers(actor.workspace_id, [saved.id])
    erasing.forget_digests(saved.copies.all())
    saved.delete()


def suite_of(actor: Actor) -> Suite:
    cases = list(list_cases(actor).select_related(None).defer(None).order_by("id"))
    if not cases:
        detail = _("No correction has been saved as a case yet.")
        raise Invalid(detail, field="suite", code="empty_suite")
    return Suite(
        name=SUITE,
        format=SUITE,
        scenarios=[saved.scenario for saved in cases],
        sources={saved.scenario.id: saved.id for saved in cases},
    )


def _saved_from(correction: drafting.Correction) -> SavedCase | None:
    made = correction.right
    return SavedCase.objects.filter(record=made.record_id, version=made.version).first()


def _body(replay: Replay, id: UUID) -> bytes:
    replay.check()
    return msgspec.json.encode(replay.scenario(str(id)))
