"""Erasure: hidden when the request returns, and physically gone when its job ends."""

from dataclasses import dataclass
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from agents.access import audit, locks, replays
from agents.access.actor import Actor
from agents.access.models import Workspace
from agents.access.roles import Right
from agents.core.errors import NotFound
from agents.core.ids import new_id
from agents.core.models import Erasable
from agents.erasure.models import Erasure
from agents.erasure.registry import HOLDERS, LOCATORS, Plan
from agents.jobs.kinds import Progress
from agents.jobs.queue import enqueue

JOB = "erase"
BATCH = 500


@dataclass(frozen=True)
class Preview:
    counts: dict[str, int]
    examples: list[str]
    target_type: str
    status: str = "preview"


@transaction.atomic
def erase(actor: Actor, target_type: str, target_id: UUID) -> Erasure:
    plan = _hide(actor, target_type, target_id)
    erasure = Erasure.objects.create(
        id=plan.id,
        workspace_id=actor.workspace_id,
        actor_type=actor.party.type,
        actor_id=actor.party.id,
        target_type=target_type,
        target_id=target_id,
        subject_id=plan.target.subject_id,
        counts=_counts(plan),
    )
    enqueue(actor.workspace_id, JOB, erasure.id)
    audit.log(actor, f"erasure.{target_type}", target_id, plan.target.subject_id)
    return erasure


@transaction.atomic
def preview(actor: Actor, target_type: str, target_id: UUID) -> Preview:
    """Does the erasure and rolls it back, so a preview can't differ from the real thing."""
    plan = _hide(actor, target_type, target_id)
    transaction.set_rollback(True)
    return Preview(counts=_counts(plan), examples=plan.examples, target_type=target_type)


def delete_hidden(workspace_id: UUID, erasure_id: UUID) -> Progress:
    """The job: deletes one batch of what is hidden.

    It takes on the workspace's other unfinished erasures too. What they hid may be part of what
    this one is to erase, and its receipt must not say "done" while any of that is left.
    """
    unfinished = Erasure.objects.filter(workspace_id=workspace_id, finished_at=None)
    ids = list(unfinished.values_list("id", flat=True))
    for holder in reversed(HOLDERS):
        if holder.release and holder.release(ids) is Progress.MORE:
            return Progress.MORE
        for model in holder.models:
            if _delete_batch(model.with_hidden.filter(erasure_id__in=ids), workspace_id) == BATCH:
                return Progress.MORE
    unfinished.filter(id__in=ids).update(finished_at=timezone.now())
    return Progress.DONE


@transaction.atomic
def _delete_batch(hidden: QuerySet[Erasable], workspace_id: UUID) -> int:
    # Two jobs would deadlock over the rows that cascade, and so would a job and a merge.
    locks.join_writers(workspace_id)
    Workspace.objects.select_for_update(no_key=True).get(id=workspace_id)
    batch = list(hidden.values_list("id", flat=True)[:BATCH])
    hidden.filter(id__in=batch).only("id").delete()
    return len(batch)


def list_erasures(actor: Actor) -> QuerySet[Erasure]:
    return actor.narrow(Erasure.objects.order_by("-id"))


def get_erasure(actor: Actor, erasure_id: UUID) -> Erasure:
    if erasure := list_erasures(actor).filter(id=erasure_id).first():
        return erasure
    raise NotFound


def _hide(actor: Actor, target_type: str, target_id: UUID) -> Plan:
    actor.require(Right.ERASE)
    locks.exclude_writers(actor.workspace_id)
    plan = Plan(new_id(), actor, LOCATORS[target_type].locate(actor, target_id))
    for holder in HOLDERS:
        holder.hide(plan)
    replays.forget_answers(actor.workspace_id, plan.touched)
    return plan


def _counts(plan: Plan) -> dict[str, int]:
    return {name: plan.counts[name] for holder in HOLDERS for name in holder.count_labels}
