"""A conversation from another system, or a stretch of a long one."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Any
from uuid import UUID

import msgspec
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext_noop

from agents.core import limits
from agents.core.errors import Conflict, Invalid
from agents.core.ids import canonical_json
from agents.threads import writing as threads
from agents.threads.models import Message, Speaker
from agents.threads.writing import NewMessage
from agents.transfer.items.base import Item, Sample, check_length, mention_of_thread
from agents.transfer.notes import MESSAGE_DIFFERS, Note, Unfit
from agents.transfer.vocabulary import Outcome, Thing

if TYPE_CHECKING:
    from agents.transfer.importing.writing import Writing

_PART_MESSAGES = 200
_PART_CHARS = 1_000_000
_ERASED = gettext_noop("A message was erased here before, and is not brought back.")
OTHER_SUBJECT = gettext_noop(
    "This conversation is here already, with another subject or none. Open the import that brought "
    "it and use “Say whose it is”, or undo that import and import this file again."
)
_TOO_LONG = gettext_noop("A message may be %(limit)s bytes at most.")


class Said(msgspec.Struct, kw_only=True, omit_defaults=True):
    """A message. Its id must come out the same each time that the file is read."""

    id: str
    role: str
    content: str | list[Any] | None = None
    name: str | None = None
    created_at: datetime | None = None
    tool_calls: list[dict[str, Any]] | None = None
    tool_call_id: str | None = None

    def as_new(self) -> NewMessage:
        return NewMessage(**msgspec.structs.asdict(self))

    def is_too_long(self) -> bool:
        texts = (
            part if isinstance(part, str) else canonical_json(part)
            for part in (self.content, self.tool_calls)
            if part
        )
        return any(len(text.encode(errors="replace")) > limits.MESSAGE_BYTES for text in texts)


class Conversation(Item, kw_only=True):
    thread: str
    messages: list[Said]
    title: str = ""
    created_at: datetime | None = None
    off_record: bool = False  # its owner asked that nothing be remembered from it
    is_continued: bool = False  # an earlier item has its beginning

    def in_parts(self) -> Iterator["Conversation | Note"]:
        """What a reader yields for a whole conversation."""
        fitting = [said for said in self.messages if not said.is_too_long()]
        if left_out := len(self.messages) - len(fitting):
            params = {"limit": f"{limits.MESSAGE_BYTES:,}"}
            yield Note(
                "message_too_long",
                _TOO_LONG,
                self.place,
                params=params,
                count=left_out,
                thing=Thing.MESSAGES,
            )
        for index, part in enumerate(_in_stretches(fitting)):
            is_continued = self.is_continued or index > 0
            yield msgspec.structs.replace(self, messages=part, is_continued=is_continued)

    @property
    def needs_subject(self) -> bool:
        return not self.is_continued

    def counts(self) -> Mapping[Thing, int]:
        return {Thing.THREADS: int(not self.is_continued), Thing.MESSAGES: len(self.messages)}

    def sample(self) -> Sample | None:
        if self.is_continued or not self.messages:
            return None
        first = next((m for m in self.messages if m.role == Speaker.USER), self.messages[0])
        return Sample(
            thing=Thing.THREADS,
            text=self.title or first.as_new().text or self.thread,
            subject=self.subject,
            time=self.created_at or first.created_at,
        )

    def mentions(self) -> Iterable[UUID]:
        return [mention_of_thread(self.thread)]

    def check(self) -> None:
        if not (self.thread and all(said.id for said in self.messages)):
            raise Unfit(gettext_noop("An id can't be empty."))
        check_length("thread_id", self.thread, limits.NAME_CHARS)
        for said in self.messages:
            for name in ("id", "name", "tool_call_id"):
                check_length(name, getattr(said, name), limits.NAME_CHARS)
        if any(said.role not in Speaker.values for said in self.messages):
            raise Invalid(f"A message's role is one of: {', '.join(Speaker.values)}.")

    def write(self, writing: "Writing") -> None:
        with writing.adding_to_thread(self.thread, self.subject) as is_new:
            try:
                with transaction.atomic():
                    stored = self._store(writing, self.messages)
            except Conflict as conflict:
                if conflict.code == "subject_differs":
                    raise Unfit(OTHER_SUBJECT, code=conflict.code) from None
                if conflict.code != "message_differs":
                    raise
                stored = sum(self._store_if_it_agrees(writing, said) for said in self.messages)
        is_here = stored > 0 or writing.threads().filter(name=self.thread).exists()
        if is_new and stored:
            self._describe(writing)
        elif self.title and self._has_lost_words(writing):
            writing.threads().filter(name=self.thread).update(title="")
        if not self.is_continued:
            outcome = Outcome.CREATED if is_new else Outcome.CHANGED if stored else Outcome.REPEATED
            writing.tally(Thing.THREADS, outcome if is_here else Outcome.SKIPPED)

    def _store(self, writing: "Writing", messages: Sequence[Said]) -> int:
        delivery = threads.store_messages(
            writing.system,
            thread=self.thread,
            messages=[said.as_new() for said in messages],
            subject=self.subject,
            scope=writing.options.scope or None,
            consolidate=writing.options.consolidate and not self.off_record,
            off_record=self.off_record,
        )
        outcomes = [arrival.outcome for arrival in delivery.messages]
        writing.tally(Thing.MESSAGES, Outcome.CREATED, outcomes.count(threads.Outcome.STORED))
        writing.tally(Thing.MESSAGES, Outcome.REPEATED, outcomes.count(threads.Outcome.REPEAT))
        if erased := outcomes.count(threads.Outcome.ERASED):
            writing.leave_out(Thing.MESSAGES, Note("erased", _ERASED, self.place, count=erased))
        return outcomes.count(threads.Outcome.STORED)

    def _store_if_it_agrees(self, writing: "Writing", said: Said) -> int:
        try:
            return self._store(writing, [said])
        except Conflict:
            writing.leave_out(Thing.MESSAGES, MESSAGE_DIFFERS.note(self.place))
            return 0

    def _describe(self, writing: "Writing") -> None:
        """Only a new thread is given a title, so one that an erasure has cleared stays away."""
        times = [timezone.now(), self.created_at, *(said.created_at for said in self.messages)]
        title = " ".join(self.title.split())
        if title and (self.is_continued or self._has_lost_words(writing)):
            title = ""
        writing.threads().filter(name=self.thread).update(
            created_at=min(filter(None, times)),
            title=title[: limits.TITLE_CHARS],
        )

    def _has_lost_words(self, writing: "Writing") -> bool:
        """Whether it holds something that was erased here, which its title may tell too."""
        withheld = Message.objects.filter(
            thread__in=writing.threads().filter(name=self.thread), withheld=True
        )
        return any(note.code == "erased" for note in writing.notes) or withheld.exists()


def _in_stretches(messages: Sequence[Said]) -> Iterator[list[Said]]:
    part: list[Said] = []
    chars = 0
    for said in messages:
        part.append(said)
        chars += len(str(said.content)) + len(str(said.tool_calls))
        if len(part) == _PART_MESSAGES or chars >= _PART_CHARS:
            yield part
            part, chars = [], 0
    if part:
        yield part
