"""The subject's own row, and the access that is bound to it."""

from uuid import UUID

from django.utils.translation import gettext_lazy as _

from agents.access import replays, subjects
from agents.access.actor import Actor
from agents.access.models import Key, Link, Membership, Subject
from agents.core.errors import NotFound
from agents.erasure.models import TargetType
from agents.erasure.registry import Holder, Plan, Target


def resolve(actor: Actor, *, subject_id: str) -> UUID:
    if subject := subjects.find_subject(actor, subject_id):
        return subject.id
    raise NotFound(field="subject_id")


def locate(actor: Actor, id: UUID) -> Target:
    return Target(TargetType.SUBJECT, id, subjects.get_subject(actor, id).id)


def forget_merged(actor: Actor, source: Subject, target: Subject) -> None:
    """A merge unbinds the source's access, so a later erasure could not find what named it."""
    replays.forget_answers(actor.workspace_id, _with_access(source.id))


def _with_access(id: UUID) -> set[UUID]:
    found = {id}
    for model in (Key, Link, Membership):
        found.update(model.objects.filter(subject_id=id).values_list("id", flat=True))
    return found


def _hide(plan: Plan) -> None:
    if plan.target.type != TargetType.SUBJECT:
        return
    id = plan.target.id
    plan.touched |= _with_access(id)
    plan.counts["access"] = subjects.end_access(id, erasure_id=plan.id)
    plan.counts["subjects"] = Subject.objects.filter(id=id).update(erasure_id=plan.id)


HOLDER = Holder(
    hide=_hide,
    models=[Subject],
    count_labels={"subjects": _("Subjects"), "access": _("Keys, links and accounts")},
    totals={"subjects": Subject},
)
