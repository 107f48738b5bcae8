"""The threads and messages that an actor may see."""

from uuid import UUID

from django.db.models import Q, QuerySet

from agents.access.actor import Actor
from agents.access.subjects import list_subjects
from agents.erasure.tombstones import why_missing
from agents.threads import archived as archives
from agents.threads.models import SPOKEN, Message, Thread

ORDER = ("created_at", "position", "id")


def list_threads(
    actor: Actor,
    *,
    thread: str | None = None,
    subject: str | None = None,
    waiting: bool | None = None,
    archived: bool | None = None,
) -> QuerySet[Thread]:
    threads = actor.narrow(Thread.objects.select_related("subject")).order_by("-id")
    if thread is not None:
        threads = threads.filter(name=thread)
    if waiting is not None:
        threads = threads.filter(waiting_since__isnull=not waiting)
    if archived is not None:
        threads = threads.filter(archived_at__isnull=not archived)
    return threads if subject is None else threads.filter(subject__name=subject)


def get_thread(actor: Actor, thread_id: UUID) -> Thread:
    if thread := list_threads(actor).filter(id=thread_id).first():
        return thread
    raise why_missing(actor, thread_id)


def list_messages(
    actor: Actor, *, thread: str | None = None, subject: str | None = None
) -> QuerySet[Message]:
    """Oldest first. A member gets what they and the assistant said, and nothing else.

    A `thread` that is archived is restored. With none named, what is archived is left out.
    """
    messages = actor.narrow(Message.objects.all(), subject="thread__subject_id")
    if actor.is_member:
        messages = messages.filter(role__in=SPOKEN).exclude(text=None).exclude(text="")
    if thread is not None:
        archives.restore(actor, named := list(list_threads(actor, thread=thread, subject=subject)))
        messages = messages.filter(thread__in=named)
    elif subject is not None:
        owner = list_subjects(actor).filter(name=subject)
        messages = messages.filter(thread__subject__in=owner, thread__erasure_id=None)
    return messages.select_related("thread__subject").defer("keywords").order_by(*ORDER)


def get_message(actor: Actor, message_id: UUID) -> Message:
    found = list_messages(actor).filter(id=message_id)
    if message := found.first():
        return message
    archives.restore_holding(actor, [message_id])
    if message := found.first():
        return message
    raise why_missing(actor, message_id)


def find_message_id(actor: Actor, *, thread: str, name: str) -> UUID | None:
    """It leaves an archived thread as it is. `get_message` says whether the actor may read it."""
    if (found := list_threads(actor, thread=thread).first()) is None:
        return None
    # The archive first: what leaves it meanwhile is then in the table.
    away = (message.id for message in archives.messages_away(found) if message.name == name)
    present = list_messages(actor).filter(thread=found, name=name).values_list("id", flat=True)
    return next(away, None) or present.first()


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
