"""A thread's summary as its page shows it."""

from dataclasses import dataclass

from agents.access.actor import Actor
from agents.consolidation.derive.summaries import points_of
from agents.contexts.summaries import Point
from agents.contexts.vocabulary import PointKind
from agents.dashboard.cards import message_url
from agents.threads.models import Thread


@dataclass(frozen=True)
class Group:
    kind: PointKind
    lines: list[tuple[Point, str]]  # each with its message's URL


def groups_of(actor: Actor, thread: Thread) -> list[Group]:
    points = [] if actor.is_member else points_of(actor, thread)
    groups = (
        Group(kind, [(p, message_url(thread.id, p.message.id)) for p in points if p.kind == kind])
        for kind in PointKind
    )
    return [group for group in groups if group.lines]
