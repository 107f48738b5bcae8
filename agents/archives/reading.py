"""Reading archives, and leaving them as they are."""

import heapq
from collections.abc import Collection, Iterator
from itertools import chain, islice
from operator import attrgetter
from uuid import UUID

from django.db.models import Q

from agents.access.actor import Actor
from agents.archives import chunks, moving
from agents.archives.models import Archive, Chunk, Table
from agents.threads.models import SPOKEN, Message, Thread
from agents.threads.reading import ORDER, list_messages

_BATCH = 100


def messages_of(actor: Actor, thread: Thread) -> Iterator[Message]:
    """All that the actor may read of a thread, oldest first, whether or not it is archived.

    `thread` is one of `list_threads(actor)`. Only a chunk at a time is in memory.
    """
    archive = Archive.objects.filter(thread=thread).values_list("id", flat=True)
    while True:
        before = archive.first()
        present = _opened(list_messages(actor).filter(thread=thread).iterator(_BATCH))
        away = _opened(archived_messages(thread) if before else iter(()))
        if archive.first() == before:  # Or else rows moved between the two, and one missed them.
            break
    if actor.is_member:
        away = (message for message in away if message.role in SPOKEN and message.text)
    return heapq.merge(present, away, key=attrgetter(*ORDER))


def archived_messages(thread: Thread) -> Iterator[Message]:
    for columns in moving.read(Chunk.objects.filter(archive__thread=thread), Table.MESSAGES):
        for message in chunks.instances(Message, columns):
            message.thread = thread
            yield message


def holding(keys: Collection[UUID]) -> Q:
    return Q(id__in=Chunk.objects.filter(keys__overlap=list(keys)).values("archive__thread"))


def _opened(rows: Iterator[Message]) -> Iterator[Message]:
    """A cursor gives the rows as they were when it was first read."""
    return chain(list(islice(rows, 1)), rows)
