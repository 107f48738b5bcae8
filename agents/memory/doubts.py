"""Disputes with the ground `unsure`, whose challenger nobody has judged to be false."""

from collections.abc import Sequence

from django.db.models import Q

from agents.access.roles import ActorType
from agents.access.workspaces import get_workspace
from agents.core.ids import new_id
from agents.memory.edit import Edit
from agents.memory.evidence import Reference
from agents.memory.models import Dispute, Evidence, Record
from agents.memory.vocabulary import Act, Ground, Request, Standing


def release(edit: Edit, dispute: Dispute, challenger: Record) -> None:
    """The challenger takes a line of its own, and is in force unless it needs approval."""
    standing = Standing.PROPOSED if _needs_approval(edit, dispute) else Standing.ACCEPTED
    edit.revise(
        challenger, Act.ANNOTATE, standing=standing, line=new_id(), ends_at=challenger.ends_at
    )


def join_question(edit: Edit, held: Record, references: Sequence[Reference]) -> bool:
    """Whether the same message has put the record in doubt already.

    One answer can't judge two claims, so both then stand, and it judges the held record alone.
    """
    cited = Evidence.objects.filter(message__in=[r.message for r in references if r.message])
    drawn = cited.values("record")
    asked = held.disputes.filter(closed_at=None, ground=Ground.UNSURE)
    dispute = asked.filter(Q(challenger__in=drawn) | Q(cause__in=drawn)).first()
    if dispute is None or dispute.challenger is None:
        return dispute is not None
    if _needs_approval(edit, dispute):
        return False
    cause = edit.own(dispute.challenger)
    release(edit, dispute, cause)
    dispute.challenger, dispute.cause, dispute.request = None, cause, Request.EXPIRE
    dispute.effective_at = max(cause.valid_from, held.valid_from)
    dispute.save(update_fields=["challenger", "cause", "request", "effective_at"])
    return True


def _needs_approval(edit: Edit, dispute: Dispute) -> bool:
    """What extraction sets against a decided record is a proposal for that reason alone."""
    assert dispute.challenger is not None
    challenger = edit.own(dispute.challenger)
    if challenger.standing == Standing.RIVAL:
        return False
    is_gated = challenger.evidence_kind in get_workspace(edit.actor).needs_approval
    return is_gated or dispute.actor_type != ActorType.SYSTEM or bool(challenger.review_reason)
