"""Carries a subject's pause to their threads, whose rows every writer of messages reads."""

from uuid import UUID

from django.db.models import Min, QuerySet

from agents.consolidation.privacy.choices import choices_of
from agents.recall.models import Passage
from agents.threads.models import Message, Thread


def has_paused(subject_id: UUID) -> bool:
    return choices_of(subject_id).paused


def after_assigning(thread: Thread, previous: UUID | None) -> None:
    assert thread.subject_id is not None
    set_paused(Thread.objects.filter(id=thread.id), has_paused(thread.subject_id))


def set_paused(threads: QuerySet[Thread], paused: bool) -> None:
    """Call it under `locks.exclude_writers`, so that no message or thread is on its way in."""
    threads.exclude(paused=paused).update(paused=paused)
    if paused:
        _take_unread_off_record(threads)


def _take_unread_off_record(threads: QuerySet[Thread]) -> None:
    """The replies go with the messages that wait, since they often repeat them."""
    waiting = Message.objects.filter(
        thread__in=threads, awaits_consolidation=True, off_record=False
    )
    for thread_id, first in waiting.values_list("thread").annotate(Min("position")):
        tail = Message.objects.filter(thread_id=thread_id, position__gte=first)
        Passage.objects.filter(message__in=tail).delete()
        tail.update(off_record=True)
        Message.objects.filter(copy_of__in=tail).update(off_record=True)
