"""Listing and deciding disputes."""

from uuid import UUID

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from agents.access import audit
from agents.access.actor import Actor
from agents.access.roles import Right
from agents.core.errors import Conflict, NotFound, StaleVersion
from agents.core.ids import new_id
from agents.memory import rulings
from agents.memory.consequences import close
from agents.memory.edit import Edit
from agents.memory.editing import editing_record
from agents.memory.models import Dispute, Record
from agents.memory.vocabulary import Act, Ground, Request, Verdict

DECISIONS = {"keep": Verdict.KEPT, "accept": Verdict.ACCEPTED, "both": Verdict.BOTH}


def list_disputes(
    actor: Actor, *, status: str = "open", subject: str | None = None
) -> QuerySet[Dispute]:
    """Oldest first."""
    disputes = actor.narrow(Dispute.objects.all(), subject="held__subject_id")
    if status != "all":
        disputes = disputes.filter(closed_at__isnull=status == "open")
    if subject is not None:
        disputes = disputes.filter(held__subject__name=subject)
    return disputes.select_related(
        "held__subject", "challenger__subject", "cause__subject"
    ).order_by("id")


def get_dispute(actor: Actor, dispute_id: UUID) -> Dispute:
    if dispute := list_disputes(actor, status="all").filter(id=dispute_id).first():
        return dispute
    raise NotFound


def resolve(
    actor: Actor, dispute_id: UUID, *, decision: str, version: int | None = None
) -> Dispute:
    """Keep the held record, accept the challenge, or both. `version` is the dispute's, as seen."""
    actor.require(Right.DECIDE)
    held_id = get_dispute(actor, dispute_id).held_id
    with editing_record(actor, held_id, None, Right.DECIDE) as (edit, held):
        dispute = get_dispute(actor, dispute_id)
        if dispute.closed_at:
            raise Conflict(_("This dispute is already settled."), code="already_settled")
        if version not in (None, dispute.version):
            raise StaleVersion(dispute.version)
        if decision == "accept":
            _accept(edit, dispute, held)
        elif decision == "both":
            _keep_both(edit, dispute, held)
        else:
            rulings.keep(edit, dispute)
            edit.revise(held, Act.CONFIRM, decided_at=edit.now)
        audit.log(actor, f"dispute.{DECISIONS[decision]}", dispute.id, held.subject_id)
    return get_dispute(actor, dispute_id)


def _keep_both(edit: Edit, dispute: Dispute, held: Record) -> None:
    if dispute.ground != Ground.UNSURE:
        raise Conflict(_("Only one of these two can hold."), field="decision", code="wrong_status")
    close(edit, dispute, Verdict.BOTH)
    edit.revise(held, Act.CONFIRM, decided_at=edit.now)
    if dispute.challenger:
        challenger = edit.own(dispute.challenger)
        edit.revise(challenger, Act.CONFIRM, line=new_id(), ends_at=challenger.ends_at)
        rulings.uphold(edit, challenger, Act.CONFIRM)


def _accept(edit: Edit, dispute: Dispute, held: Record) -> None:
    if dispute.request == Request.CORRECT:
        rulings.uphold(edit, rulings.accept_correction(edit, dispute), Act.CORRECT)
    elif dispute.challenger:
        rulings.uphold(edit, edit.own(dispute.challenger), Act.CONFIRM)
    elif dispute.request == Request.EXPIRE:
        rulings.expire(edit, held, max(dispute.effective_at or edit.now, held.valid_from))
    elif dispute.request == Request.RETRACT:
        rulings.retract(edit, held)
    else:
        rulings.restore(edit, held)
