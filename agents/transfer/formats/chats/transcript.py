"""Gathers one conversation's messages, gives them ids and times, and counts what is left out."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

import msgspec

from agents.core import limits
from agents.core.ids import keyed_hash
from agents.transfer.formats.base import Found
from agents.transfer.formats.chats import order
from agents.transfer.formats.chats.lenient import Fields, as_text
from agents.transfer.formats.chats.remarks import Remark
from agents.transfer.items.conversation import Conversation, Said
from agents.transfer.items.log import Log
from agents.transfer.notes import Place
from agents.transfer.vocabulary import Thing

Part = str | Fields  # words that the speaker said, or anything else that came with them

_JITTER = timedelta(seconds=1)


@dataclass(kw_only=True)
class Transcript:
    place: Place
    origin: str  # the format's name
    thread: str = ""  # with none, it is known by its messages
    title: str = ""
    subject: str | None = None
    created_at: datetime | None = None
    off_record: bool = False

    _waiting: list[Said] = field(default_factory=list)
    _ids: set[str] = field(default_factory=set)
    _remarks: Counter[tuple[Remark, Thing | None]] = field(default_factory=Counter)
    _last_id: str = ""
    _last_time: datetime | None = None
    _opening: list[str] = field(default_factory=list)
    _has_begun: bool = False

    def remark(self, remark: Remark, count: int = 1) -> None:
        self._remarks[remark, None] += count

    def drop(self, reason: Remark, count: int = 1) -> None:
        """Whole messages, which count as found and as left out."""
        self._remarks[reason, Thing.MESSAGES] += count

    def mention(self, kind: str, name: str = "") -> Fields:
        """The part that stands for an `image` or a `file` that is left out."""
        self.remark(Remark.ATTACHMENT)
        return {"type": kind, "name": name} if name else {"type": kind}

    def add(
        self,
        role: str,
        parts: Sequence[Part] = (),
        *,
        id: str = "",
        at: datetime | None = None,
        name: str = "",
        calls: Sequence[Fields] = (),
        answers: str = "",
    ) -> str:
        """Gives the message's id. `answers` is the id of a call, which even no content settles."""
        content = _content(parts)
        if content is None and not calls and not answers:
            self.drop(Remark.EMPTY_MESSAGE)
            return ""
        said = Said(
            id=id,
            role=role,
            content=content,
            name=name[: limits.NAME_CHARS] or None,
            created_at=at,
            tool_calls=list(calls) or None,
            tool_call_id=answers[: limits.NAME_CHARS] or None,
        )
        if not 0 < len(id) <= limits.NAME_CHARS or id in self._ids:
            said.id = self._id_for(said)
        self._waiting.append(said)
        self._ids.add(said.id)
        self._last_id = said.id
        return said.id

    @property
    def is_full(self) -> bool:
        """A reader that streams a long conversation calls `take` now."""
        return len(self._waiting) >= Log.OPENING_MESSAGES

    def take(self) -> Found:
        """What has gathered since the last time."""
        if self._waiting:
            self._settle_times()
            yield from self._item().in_parts()
            self._has_begun = True
        for (remark, thing), count in (+self._remarks).items():
            yield remark.at(self.place, count, thing)
        self._waiting, self._ids, self._remarks = [], set(), Counter()

    def finish(self) -> Found:
        if not self._waiting and not self._has_begun:
            self.remark(Remark.EMPTY_CONVERSATION)
        return self.take()

    def _id_for(self, said: Said) -> str:
        """Keyed, since a later message's id outlives the words that it was drawn from."""
        own = msgspec.structs.astuple(said)[1:]
        if said.created_at and self.thread:  # Then it is known even in a log that lost its start.
            id = keyed_hash("imported message", own).hex
            if id not in self._ids:
                return id
        return keyed_hash("imported message", own, self._last_id).hex

    def _settle_times(self) -> None:
        given = [said.created_at for said in self._waiting]
        if floor := self._last_time:
            given = [time and max(time, floor) for time in given]
        times = order.rising(given, floor or self.created_at)
        for said, time in zip(self._waiting, times, strict=True):
            if said.created_at and time and abs(said.created_at - time) > _JITTER:
                self.remark(Remark.TIME_MOVED)
            said.created_at = self._last_time = time

    def _item(self) -> Conversation:
        shared: dict[str, Any] = {
            "place": self.place,
            "subject": self.subject,
            "title": self.title[: 2 * limits.TITLE_CHARS],
            "created_at": self.created_at,
            "off_record": self.off_record,
            "is_continued": self._has_begun,
            "messages": self._waiting,
        }
        if self.thread:
            return Conversation(thread=self.thread, **shared)
        self._opening = self._opening or Log.opening_of(self._waiting)
        return Log(thread=self.origin, opening=self._opening, **shared)


def call(id: str, name: str, arguments: object) -> Fields:
    """A tool call in OpenAI's shape, which is ours."""
    function = {"name": name, "arguments": as_text(arguments)}
    return {"id": id[: limits.NAME_CHARS], "type": "function", "function": function}


def _content(parts: Sequence[Part]) -> str | list[Any] | None:
    kept = [part for part in parts if not isinstance(part, str) or part.strip()]
    texts = [part for part in kept if isinstance(part, str)]
    if len(texts) == len(kept):
        return "\n".join(texts) or None
    return [{"type": "text", "text": part} if isinstance(part, str) else part for part in kept]
