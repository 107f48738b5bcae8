"""A thread's title is drawn from its messages, so it goes when any of them must not be recalled."""

from django.db.models import Q, QuerySet
from django.db.models.functions import Coalesce

from agents.erasure.registry import Plan
from agents.threads.models import Message, Thread


def clear(plan: Plan, messages: QuerySet[Message]) -> None:
    """In their threads, and in the originals and copies of those, which have the same title."""
    if not plan.is_for_good:
        return
    own = Thread.objects.filter(workspace_id=plan.actor.workspace_id).exclude(title="")
    firsts = set(messages.values_list(Coalesce("thread__copy_of", "thread_id"), flat=True))
    titled = own.filter(Q(id__in=firsts) | Q(copy_of__in=firsts))
    plan.touched.update(titled.values_list("id", flat=True))
    titled.update(title="")
