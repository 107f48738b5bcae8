"""Erasure: hidden when the request returns, and physically gone when its job ends."""

from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from agents.access import audit, locks, replays
from agents.access.actor import Actor
from agents.access.models import Workspace
from agents.access.roles import Right
from agents.core import limits
from agents.core.errors import Erased, Invalid, NotFound
from agents.core.ids import new_id
from agents.core.models import Erasable
from agents.erasure.models import Erasure, TargetType
from agents.erasure.registry import (
    HOLDERS,
    LOCATORS,
    Plan,
    Source,
    Target,
    count_labels,
    source_finders,
)
from agents.erasure.tombstones import buried_among
from agents.jobs.kinds import Progress
from agents.jobs.queue import enqueue

JOB = "erase"
BATCH = 500


@dataclass(frozen=True)
class Preview:
    counts: dict[str, int]
    target_type: str
    examples: list[str] = field(default_factory=list)
    sources: list[Source] = field(default_factory=list)  # what `with_sources` takes
    status: str = "preview"


@transaction.atomic
def erase(
    actor: Actor, target_type: str, target_id: UUID, *, with_sources: bool = False
) -> Erasure:
    begin(actor)
    sources = _sources(actor, target_type, target_id) if with_sources else []
    main, *parts = plans = _hide(actor, target_type, target_id, sources)
    erasure = _receipt(main, counts=_counts(plans))
    for part in parts:
        _receipt(part, part_of=main.id)
    enqueue(actor.workspace_id, JOB, erasure.id)
    return erasure


@transaction.atomic
def erase_many(actor: Actor, target_type: str, target_ids: Collection[UUID]) -> None:
    """Records and messages go in one pass, with one receipt. What is gone already is skipped."""
    begin(actor)
    for targets in _groups(_locate_all(actor, target_type, target_ids), is_for_good=True):
        plan = _carry_out(Plan(new_id(), actor, targets))
        enqueue(actor.workspace_id, JOB, _receipt(plan, counts=_counts([plan])).id)


@transaction.atomic
def take_back(actor: Actor, target_type: str, *target_ids: UUID, part_of: UUID) -> None:
    """Like `erase_many`, but the same may be stored again. The caller runs `delete_hidden`."""
    begin(actor)
    for targets in _groups(_locate_all(actor, target_type, target_ids), is_for_good=False):
        _receipt(_carry_out(Plan(new_id(), actor, targets, is_for_good=False)), part_of=part_of)


@transaction.atomic
def preview(
    actor: Actor, target_type: str, target_id: UUID, *, with_sources: bool = False
) -> Preview:
    """Does the erasure and rolls it back, so a preview can't differ from the real thing."""
    begin(actor)
    sources = _sources(actor, target_type, target_id)
    plans = _hide(actor, target_type, target_id, sources if with_sources else [])
    transaction.set_rollback(True)
    examples = [example for plan in plans for example in plan.examples]
    return Preview(_counts(plans), target_type, examples, sources)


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
    if batch := list(hidden.values_list("id", flat=True)[:BATCH]):
        hidden.filter(id__in=batch).only("id").delete()
    return len(batch)


def list_erasures(actor: Actor) -> QuerySet[Erasure]:
    return actor.narrow(Erasure.objects.filter(part_of=None).order_by("-id"))


def get_erasure(actor: Actor, erasure_id: UUID) -> Erasure:
    its_own = Erasure.objects.filter(workspace=None, target_id=actor.workspace_id)
    if erasure := (list_erasures(actor) | its_own).filter(id=erasure_id).first():
        return erasure
    raise NotFound


def begin(actor: Actor) -> None:
    """Checks the right and locks the writers out. A caller may do so before it finds targets."""
    actor.require(Right.ERASE)
    locks.exclude_writers(actor.workspace_id)


def _locate_all(actor: Actor, target_type: str, ids: Collection[UUID]) -> list[Target]:
    locator = LOCATORS[target_type]
    found = {target.id: target for target in locator.locate_many(actor, ids)}
    for id in set(ids) - found.keys():
        with suppress(NotFound, Erased):
            found[id] = locator.locate(actor, id)
    return list(found.values())


def _groups(targets: list[Target], *, is_for_good: bool) -> list[list[Target]]:
    """Splits the targets into groups that can each share a `Plan`."""
    groups = defaultdict[object, list[Target]](list)
    for target in targets:
        match target.type:
            case TargetType.MEMORY | TargetType.MESSAGE:
                groups[target.subject_id is None].append(target)
            case TargetType.SUBJECT if not is_for_good:
                groups[None].append(target)
            case TargetType.THREAD if not is_for_good:
                groups[target.subject_id].append(target)
            case _:
                groups[target.id].append(target)
    return list(groups.values())


def _sources(actor: Actor, target_type: str, target_id: UUID) -> list[Source]:
    if target_type != TargetType.MEMORY:
        return []
    return [source for find in source_finders for source in find(actor, target_id)]


def _hide(actor: Actor, target_type: str, target_id: UUID, sources: list[Source]) -> list[Plan]:
    """Each source is an erasure of its own, since a plan has targets of one type."""
    target = LOCATORS[target_type].locate(actor, target_id)
    if len(sources) > limits.SOURCES_PER_ERASURE:
        detail = _("At most %(limit)d messages can go with a memory. Erase their conversations.")
        raise Invalid(detail % {"limit": limits.SOURCES_PER_ERASURE}, field="with_sources")
    along = frozenset(source.uid for source in sources)
    plans = [_carry_out(Plan(new_id(), actor, [target], along))]
    for source in sources:
        if not buried_among([source.uid]):  # It may be a copy or a rewording of an earlier one.
            message = LOCATORS[TargetType.MESSAGE].locate(actor, source.uid)
            plans.append(_carry_out(Plan(new_id(), actor, [message], along)))
    return plans


def _carry_out(plan: Plan) -> Plan:
    for holder in HOLDERS:
        holder.hide(plan)
    replays.forget_answers(plan.actor.workspace_id, plan.touched)
    return plan


def _receipt(plan: Plan, **fields: Any) -> Erasure:
    actor, target = plan.actor, plan.target
    audit.log_each(actor, f"erasure.{target.type}", [(t.id, t.subject_id) for t in plan.targets])
    return Erasure.objects.create(
        id=plan.id,
        workspace_id=actor.workspace_id,
        actor_type=actor.party.type,
        actor_id=actor.party.id,
        target_type=target.type,
        target_id=target.id,
        subject_id=target.subject_id,
        **fields,
    )


def _counts(plans: list[Plan]) -> dict[str, int]:
    return {name: sum(plan.counts[name] for plan in plans) for name in count_labels()}
