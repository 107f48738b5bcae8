"""A conversation that has no id, and is known by its messages."""

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import TYPE_CHECKING, ClassVar
from uuid import UUID

import msgspec

from agents.core.ids import keyed_hash
from agents.erasure.tombstones import buried_among
from agents.threads import reading
from agents.threads.writing import citation_stone
from agents.transfer.items.base import mention_of_thread
from agents.transfer.items.conversation import Conversation, Said

if TYPE_CHECKING:
    from agents.transfer.importing.writing import Writing


class Log(Conversation, kw_only=True):
    """Each message's id stands for all that was said up to it, and `thread` is only a prefix.

    A thread is named after the message that was the last when it was first imported. So a log that
    has grown finds its thread under one of its earlier messages, and takes it unless the thread has
    gone on in another way.
    """

    OPENING_MESSAGES: ClassVar[int] = 200  # Logs that agree for so long are one conversation.

    opening: list[str]  # the ids of the first messages, in each part of a long log

    @classmethod
    def opening_of(cls, messages: Sequence[Said]) -> list[str]:
        ids = (said.id for said in messages if not said.is_too_long())
        return list(islice(ids, cls.OPENING_MESSAGES))

    def mentions(self) -> Iterable[UUID]:
        return [mention_of_thread(name) for name in self._names()]

    def write(self, writing: "Writing") -> None:
        Conversation.write(msgspec.structs.replace(self, thread=self._find(writing)), writing)

    def _names(self) -> dict[str, str]:
        """Those that its thread may have, the latest first, each with its message's id."""
        return {
            f"{self.thread}-{keyed_hash('log', self.subject, id).hex[:20]}": id
            for id in reversed(self.opening)
        }

    def _find(self, writing: "Writing") -> str:
        names, workspace_id = self._names(), writing.job.workspace_id
        stored = set(writing.threads().filter(name__in=names).values_list("name", flat=True))
        if self.subject:  # It may have been imported with no subject, and assigned since.
            nobodys = msgspec.structs.replace(self, subject=None)._names()
            assigned = writing.threads().filter(name__in=nobodys, subject__name=self.subject)
            for name in assigned.values_list("name", flat=True):
                names[name] = nobodys[name]
                stored.add(name)
        # An erased thread is found too, since its messages are kept out only under its name.
        stones = {name: citation_stone(workspace_id, name, id) for name, id in names.items()}
        erased = buried_among(list(stones.values()))
        used = (name for name in names if name in stored or stones[name] in erased)
        return next((name for name in used if self._agrees_with(writing, name)), next(iter(names)))

    def _agrees_with(self, writing: "Writing", thread: str) -> bool:
        """Whether one of the two is the beginning of the other."""
        messages = reading.list_messages(writing.system, thread=thread).order_by("position")
        ids = set(messages.values_list("name", flat=True)[: self.OPENING_MESSAGES])
        last = self.opening[-1]
        if last in ids or ids.issubset(self.opening):
            return True
        return bool(buried_among([citation_stone(writing.job.workspace_id, thread, last)]))
