"""The threads and messages that an actor may see."""

from uuid import UUID

from django.db.models import Q, QuerySet

from agents.access.actor import Actor
from agents.erasure.tombstones import why_missing
from agents.threads.models import SPOKEN, Message, Thread

ORDER = ("created_at", "position", "id")


def list_threads(
    actor: Actor,
    *,
    thread: str | None = None,
    subject: str | None = None,
    waiting: bool | None = None,
) -> QuerySet[Thread]:
    threads = actor.narrow(Thread.objects.select_related("subject")).order_by("-id")
    if thread is not None:
        threads = threads.filter(name=thread)
    if waiting is not None:
        threads = threads.filter(waiting_since__isnull=not waiting)
    return threads if subject is None else threads.filter(subject__name=subject)


def get_thread(actor: Actor, thread_id: UUID) -> Thread:
    if thread := list_threads(actor).filter(id=thread_id).first():
        return thread
    raise why_missing(actor, thread_id)


def list_messages(
    actor: Actor, *, thread: str | None = None, subject: str | None = None
) -> QuerySet[Message]:
    """Oldest first. A member gets what they and the assistant said, and nothing else."""
    messages = actor.narrow(Message.objects.all(), subject="thread__subject_id")
    if actor.is_member:
        messages = messages.filter(role__in=SPOKEN).exclude(text=None).exclude(text="")
    if thread is not None or subject is not None:
        messages = messages.filter(thread__in=list_threads(actor, thread=thread, subject=subject))
    return messages.select_related("thread__subject").defer("keywords").order_by(*ORDER)


def get_message(actor: Actor, message_id: UUID) -> Message:
    if message := list_messages(actor).filter(id=message_id).first():
        return message
    raise why_missing(actor, message_id)


def before(actor: Actor, message: Message) -> QuerySet[Message]:
    """The earlier messages of its thread, nearest first."""
    earlier = Q(created_at__lt=message.created_at) | Q(position__lt=message.position)
    messages = list_messages(actor).filter(thread_id=message.thread_id)
    return messages.filter(earlier, created_at__lte=message.created_at).reverse()


def starting_at(actor: Actor, message: Message) -> QuerySet[Message]:
    """The message and what follows it in its thread."""
    later = Q(created_at__gt=message.created_at) | Q(position__gte=message.position)
    messages = list_messages(actor).filter(thread_id=message.thread_id)
    return messages.filter(later, created_at__gte=message.created_at)
