"""Reading archives, and leaving them as they are."""

import heapq
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from itertools import chain
from operator import attrgetter
from uuid import UUID

from django.db.models import Q, QuerySet, Sum

from agents.access.actor import Actor
from agents.archives import chunks, moving
from agents.archives.models import Archive, Chunk, Table
from agents.core.paging import paginate
from agents.threads.models import SPOKEN, Message, Thread
from agents.threads.reading import ORDER, list_messages

_PAGE = 50
_place = attrgetter(*ORDER)


class _Moved(Exception):
    """The thread was archived or restored while it was being read."""


def messages_of(actor: Actor, thread: Thread) -> Iterator[Message]:
    """All that the actor may read of a thread, oldest first, whether or not it is archived.

    `thread` is one of `list_threads(actor)`. It holds no transaction, and one chunk at a time.
    """
    last = None
    while True:
        with suppress(_Moved):
            for message in _from_both_places(actor, thread):
                if last is None or _place(message) > last:
                    last = _place(message)
                    yield message
            return


def archived_messages(thread: Thread) -> Iterator[Message]:
    return (message for chunk in _chunks(thread) for message in chunk)


def archive_of(thread: Thread) -> Archive | None:
    """None also for a thread that is marked, until its job has run."""
    return Archive.objects.filter(thread=thread).first()


def count_checkpoints(threads: QuerySet[Thread]) -> int:
    archives = Archive.objects.filter(thread__in=threads)
    return int(archives.aggregate(count=Sum("checkpoints", default=0))["count"])


def holding(keys: Collection[UUID]) -> Q:
    return Q(id__in=Chunk.objects.filter(keys__overlap=list(keys)).values("archive__thread"))


def _from_both_places(actor: Actor, thread: Thread) -> Iterator[Message]:
    archive = archive_of(thread)

    def unless_moved(batches: Iterable[list[Message]]) -> Iterator[Message]:
        for batch in batches:
            if archive_of(thread) != archive:
                raise _Moved
            yield from batch

    present = unless_moved(_pages(list_messages(actor).filter(thread=thread)))
    # An empty batch comes last, since chunks that have gone only end the list early.
    away = unless_moved(chain(_chunks(thread), [[]]) if archive else [])
    if actor.is_member:
        away = (message for message in away if message.role in SPOKEN and message.text)
    return heapq.merge(present, away, key=_place)


def _pages(messages: QuerySet[Message]) -> Iterator[list[Message]]:
    cursor: str | None = ""
    while cursor is not None:
        page = paginate(messages, cursor=cursor, size=_PAGE)
        yield page.items
        cursor = page.next_cursor


def _chunks(thread: Thread) -> Iterator[list[Message]]:
    # An erasure of the thread deletes its archive at once, so nothing here is hidden.
    for columns in moving.read(Chunk.objects.filter(archive__thread=thread), Table.MESSAGES):
        messages = list(chunks.instances(Message, columns))
        for message in messages:
            message.thread = thread
        yield messages
