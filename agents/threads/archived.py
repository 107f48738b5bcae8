"""A thread may be archived. Whoever needs its messages or checkpoints has it restored first."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from uuid import UUID

from django.db.models import Q

from agents.access.actor import Actor
from agents.threads.models import Message, Thread


@dataclass(frozen=True)
class Keeper:
    """What the app that keeps archives does for the earlier ones."""

    restore: Callable[[Actor, Thread], None]
    holding: Callable[[Collection[UUID]], Q]  # the threads whose archive has one of these keys
    messages: Callable[[Thread], Iterator[Message]]  # those in its archive, which stay there


KEEPERS: list[Keeper] = []


def restore(actor: Actor, threads: Iterable[Thread]) -> bool:
    """Restores the archived ones, and says if there were any. The caller has checked access."""
    away = [thread for thread in threads if thread.archived_at]
    # Newest first, as every list of threads is locked.
    for thread in sorted(away, key=lambda thread: thread.id, reverse=True):
        for keeper in KEEPERS:
            keeper.restore(actor, thread)
    return bool(away)


def restore_holding(actor: Actor, keys: Collection[UUID]) -> None:
    """A key is a message's or a checkpoint's id, a run's key, or a user message's fingerprint."""
    visible = actor.narrow(Thread.objects.all())
    restore(actor, [t for keeper in KEEPERS for t in visible.filter(keeper.holding(keys))])


def restore_with_copies(actor: Actor, *threads: Thread) -> None:
    """Their originals and every copy too, even those that the actor can't see."""
    firsts = {thread.copy_of or thread.id for thread in threads}
    away = Thread.objects.filter(workspace_id=actor.workspace_id, archived_at__isnull=False)
    restore(actor, away.filter(Q(id__in=firsts) | Q(copy_of__in=firsts)))


def messages_away(thread: Thread) -> Iterator[Message]:
    for keeper in KEEPERS if thread.archived_at else ():
        yield from keeper.messages(thread)
