"""The profile section: each key's value and the pinned records, whatever the request is."""

from dataclasses import dataclass

from django.db.models import Q

from agents.access.actor import Actor
from agents.contexts import facts, fence
from agents.contexts.asking import Place
from agents.contexts.block import Block, Item
from agents.contexts.meter import Meter
from agents.contexts.vocabulary import Section
from agents.core import limits
from agents.memory.describe import describe
from agents.memory.models import SHARED, Record
from agents.memory.profile import read_profile
from agents.memory.reading import Selection, list_records
from agents.memory.vocabulary import Standing


@dataclass(frozen=True)
class Profile:
    items: list[Item]  # the most important first
    values: dict[str, Record]  # by key
    is_whole: bool

    def block(self, meter: Meter, room: int) -> Block:
        block = Block(fence.PROFILE, meter)
        for item in self.items:
            block.add(item, room)
        block.settle(room)
        return block

    def overrides(self, record: Record) -> bool:
        """Whether another record has its key here: the subject's, or one of a narrower scope."""
        return self.values.get(record.key, record).line != record.line


NONE = Profile([], {}, is_whole=True)


def read(actor: Actor, place: Place) -> Profile:
    found = read_profile(actor, subject=place.subject_name, scope=place.scope)
    values = {key: entry.record for key, entry in found.items()}
    pinned = list_records(actor, Selection(scope=place.scope, pinned=True)).filter(
        (SHARED | Q(subject=place.subject)) if place.subject else SHARED,
        key="",
        standing=Standing.ACCEPTED,
    )
    records = [*values.values(), *pinned[: limits.CONTEXT_PROFILE_READ + 1]]
    # Oldest first within each group, so that a new record changes the text as late as it can.
    records.sort(key=lambda record: (not record.pinned, record.subject_id is None, record.id))
    memories = describe(actor, records[: limits.CONTEXT_PROFILE_READ])
    items = [facts.item_of(Section.PROFILE, memory) for memory in memories]
    return Profile(items, values, is_whole=len(items) == len(records))
