"""How a file of logged messages falls into conversations."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, count, groupby
from operator import itemgetter
from typing import Any

from agents.transfer.files import jsons
from agents.transfer.files.bundle import Source
from agents.transfer.formats.base import Found
from agents.transfer.formats.chats.lenient import Fields, elements, fields, name, text, time, unique
from agents.transfer.formats.chats.remarks import Remark
from agents.transfer.formats.chats.transcript import Transcript
from agents.transfer.notes import Note, Place, Unit
from agents.transfer.options import Options
from agents.transfer.vocabulary import Thing

_THREAD_KEYS = (
    *("thread_id", "conversation_id", "session_id", "chat_id"),
    *("threadId", "conversationId", "sessionId", "chatId"),
)
_SUBJECT_KEYS = ("subject_id", "user_id", "subjectId", "userId")
_SEVERAL = ("conversations", "threads", "sessions", "chats", "data")


@dataclass(frozen=True)
class Dialect:
    name: str
    listed: Callable[[Fields], list[Any] | None]  # the messages, if the record holds a conversation
    is_message: Callable[[Fields], bool]
    add: Callable[[Transcript, Fields, str], None]  # takes the time zone too

    def fits(self, record: object) -> bool:
        messages = [each for part in self._parted(record) for each in self._whole(part) or [part]]
        return any(map(self.is_message, map(fields, messages)))

    def read(self, sources: list[Source], options: Options) -> Found:
        places = (Place(Unit.CONVERSATION, number) for number in count(1))
        for source in sources:
            for _list, records in groupby(jsons.in_lists(source), key=itemgetter(0)):
                yield from self._run(map(itemgetter(1), records), places, options.timezone)

    def _run(self, records: Iterator[Any], places: Iterator[Place], zone: str) -> Found:
        """A record is a whole conversation, or one more message of the run's own."""
        loose = _Sorter(self, places, zone, {})
        for record in chain.from_iterable(map(self._parted, records)):
            if isinstance(record, Note):
                yield replace(record, thing=Thing.MESSAGES if loose.transcripts else Thing.THREADS)
                continue
            if (messages := self._whole(record)) is None:
                yield from loose.add(fields(record))
                continue
            whole = _Sorter(self, places, zone, fields(record))
            for message in messages:
                yield from whole.add(fields(message))
            yield from whole.finish() if messages else [Remark.EMPTY_CONVERSATION.at(next(places))]
        yield from loose.finish()

    def _parted(self, record: object) -> list[Any]:
        """`{conversations: [{messages}, ...]}` is several."""
        inner = [each for key in _SEVERAL for each in elements(fields(record).get(key))]
        if not any(isinstance(each, dict) and self._whole(each) for each in inner[:1]):
            return [record]
        subject = {"subject_id": name(fields(record), *_SUBJECT_KEYS)}
        return [e if name(e, *_SUBJECT_KEYS) else e | subject for e in map(fields, inner)]

    def _whole(self, record: object) -> list[Any] | None:
        if isinstance(record, list):
            return record
        return None if self.is_message(fields(record)) else self.listed(fields(record))


class _Sorter:
    """Messages may each name their conversation, or failing that their subject.

    One that names neither goes with the one before it. Only the current ones are held in memory.
    """

    def __init__(self, dialect: Dialect, places: Iterator[Place], zone: str, about: Fields) -> None:
        self.dialect, self.places, self.zone, self.about = dialect, places, zone, about
        self.transcripts: dict[tuple[str, str], Transcript] = {}
        self.name = name(about, *_THREAD_KEYS) or unique(text(about, "id"))
        self.current = ("", "")

    def add(self, message: Fields) -> Found:
        thread = self.name or name(message, *_THREAD_KEYS) or self.current[0]
        subject = name(self.about, *_SUBJECT_KEYS) or name(message, *_SUBJECT_KEYS)
        key = (thread, "" if thread else subject or self.current[1])
        if key != self.current and self.current in self.transcripts:
            yield from self.transcripts[self.current].take()
        if key not in self.transcripts:
            self.transcripts[key] = self._begin(thread)
        self.current, transcript = key, self.transcripts[key]
        transcript.subject = transcript.subject or subject or None
        self.dialect.add(transcript, message, self.zone)
        if transcript.is_full:
            yield from transcript.take()

    def finish(self) -> Found:
        for transcript in self.transcripts.values():
            yield from transcript.finish()

    def _begin(self, thread: str) -> Transcript:
        return Transcript(
            place=next(self.places),
            origin=self.dialect.name,
            thread=thread,
            title=text(self.about, "title"),
            created_at=time(self.about, "created_at", "created", "timestamp", zone=self.zone),
        )
