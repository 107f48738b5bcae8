"""The subject's own row, and the access that is bound to it."""

from collections.abc import Collection
from uuid import UUID

from django.utils.translation import gettext_lazy as _

from agents.access import replays, subjects
from agents.access.actor import Actor
from agents.access.models import Key, Link, Membership, Subject
from agents.core.errors import NotFound
from agents.erasure.models import TargetType
from agents.erasure.registry import Holder, Locator, Plan, Target


def resolve(actor: Actor, *, subject_id: str) -> UUID:
    if subject := subjects.find_subject(actor, subject_id):
        return subject.id
    raise NotFound(field="subject_id")


def locate(actor: Actor, id: UUID) -> Target:
    return Target(TargetType.SUBJECT, id, subjects.get_subject(actor, id).id)


def locate_many(actor: Actor, ids: Collection[UUID]) -> list[Target]:
    found = subjects.list_subjects(actor).filter(id__in=ids).values_list("id", flat=True)
    return [Target(TargetType.SUBJECT, id, id) for id in found]


def forget_merged(actor: Actor, source: Subject, target: Subject) -> None:
    """A merge unbinds the source's access, so a later erasure could not find what named it."""
    replays.forget_answers(actor.workspace_id, {source.id, *_access_of([source.id])})


def _access_of(ids: Collection[UUID]) -> dict[UUID, UUID]:
    """The keys, links and memberships, each with its subject."""
    return {
        id: subject_id
        for model in (Key, Link, Membership)
        for id, subject_id in model.objects.filter(subject__in=ids).values_list("id", "subject")
    }


def _hide(plan: Plan) -> None:
    if plan.target.type != TargetType.SUBJECT:
        return
    ids, access = plan.target_ids, _access_of(plan.target_ids)
    plan.touched.update(ids, access)
    for id in set(access.values()):
        plan.counts["access"] += subjects.end_access(id, erasure_id=plan.id)
    plan.counts["subjects"] = Subject.objects.filter(id__in=ids).update(erasure_id=plan.id)


HOLDER = Holder(
    hide=_hide,
    models=[Subject],
    count_labels={"subjects": _("Subjects"), "access": _("Keys, links and accounts")},
    totals={"subjects": Subject},
)
LOCATOR = Locator(resolve, locate, locate_many)
