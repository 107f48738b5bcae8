"""Storing messages, and saying whom a thread is about."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from functools import cached_property
from typing import Any
from uuid import UUID

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from agents.access import audit, locks
from agents.access.actor import Actor
from agents.access.models import Subject
from agents.access.roles import Right
from agents.access.subjects import subject_to_write
from agents.core import prepared
from agents.core.errors import Conflict, NotFound
from agents.core.ids import fingerprint, keyed_hash, new_id
from agents.erasure.tombstones import buried_among
from agents.threads import archived, withholding
from agents.threads.models import Message, Speaker, Thread
from agents.threads.reading import get_thread

_SPOKEN_PARTS = (None, "text", "input_text", "output_text")

# Later apps add functions here, which run in the same transaction.
on_stored: list[Callable[[Actor, Thread, list[Message]], None]] = []
on_assigned: list[Callable[[Thread, UUID | None], None]] = []  # with its previous subject
pause_checks: list[Callable[[UUID], bool]] = []  # whether a subject has paused remembering


@dataclass(frozen=True, kw_only=True)
class NewMessage:
    role: str
    content: str | list[Any] | None = None
    id: str = field(default_factory=lambda: str(new_id()))
    name: str | None = None
    created_at: datetime | None = None
    tool_calls: list[dict[str, Any]] | None = None
    tool_call_id: str | None = None

    @cached_property
    def fingerprint(self) -> UUID:
        extras = (self.name or None, self.tool_calls or None, self.tool_call_id or None)
        return fingerprint(self.role, self.content, extras)

    @property
    def text(self) -> str | None:
        if not isinstance(self.content, list):
            return self.content
        texts = (spoken_text(part) for part in self.content)
        return "\n".join(text for text in texts if isinstance(text, str))


def as_sent(row: Message) -> NewMessage:
    return NewMessage(
        id=row.sent_id,
        role=row.role,
        content=row.content,
        name=row.author,
        tool_calls=row.tool_calls,
        tool_call_id=row.tool_call_id,
    )


def spoken_text(part: str | dict[str, Any]) -> object:
    """Reasoning and tool results also come as parts with a `text`, but nobody said them."""
    if isinstance(part, str):
        return part
    return part.get("text") if part.get("type") in _SPOKEN_PARTS else None


class Outcome(StrEnum):
    STORED = "stored"
    REPEAT = "repeat"
    ERASED = "erased"  # the same message was erased, and is not taken back


@dataclass(frozen=True)
class Arrival:
    id: str
    uid: UUID | None
    outcome: Outcome


@dataclass(frozen=True)
class Delivery:
    thread_name: str
    thread: Thread | None  # None if every message was erased before
    messages: list[Arrival]


def tombstone_id(workspace_id: UUID, thread: str, message: str, content: UUID) -> UUID:
    """Covers the content too, so an erased thread's name and ids are free for new messages."""
    return keyed_hash("message", workspace_id, thread, message, content)


def citation_stone(workspace_id: UUID, thread: str, message: str) -> UUID:
    """Recognises a citation of an erased message, for as long as no new one has its name."""
    return keyed_hash("citation", workspace_id, thread, message)


@transaction.atomic
def store_messages(
    actor: Actor,
    *,
    thread: str,
    messages: Sequence[NewMessage],
    subject: str | None = None,
    scope: str | None = None,
    consolidate: bool = True,
    off_record: bool = False,
) -> Delivery:
    """All of the messages are taken or none is. Sending one again changes nothing."""
    actor.require(Right.CONVERSE)
    locks.join_writers(actor.workspace_id)
    stones = [tombstone_id(actor.workspace_id, thread, m.id, m.fingerprint) for m in messages]
    roaming = [withholding.roaming_stone(actor.workspace_id, m.id, m.fingerprint) for m in messages]
    erased = buried_among([*stones, *filter(None, roaming)])
    if erased.issuperset(stones):
        return Delivery(thread, None, [Arrival(m.id, None, Outcome.ERASED) for m in messages])

    target = lock_thread(actor, thread, subject, scope)
    now = timezone.now()
    stored = Message.objects.filter(thread=target, name__in=[m.id for m in messages])
    known = {row.name: row for row in stored.only("id", "name", "fingerprint")}
    arrivals, fresh = [], []
    for index, (message, stone) in enumerate(zip(messages, stones, strict=True)):
        if stone in erased:
            arrivals.append(Arrival(message.id, None, Outcome.ERASED))
        elif row := known.get(message.id):
            if row.fingerprint != message.fingerprint:
                raise Conflict(
                    "The thread already has a message with this id and other content.",
                    field=f"messages[{index}].id",
                    code="message_differs",
                )
            arrivals.append(Arrival(message.id, row.id, Outcome.REPEAT))
        else:
            row = known[message.id] = next_row(target, message, now)
            row.scope = target.scope if scope is None else scope
            row.awaits_consolidation = consolidate and message.role == Speaker.USER
            row.off_record |= off_record
            row.withheld = roaming[index] in erased
            fresh.append(row)
            arrivals.append(Arrival(message.id, row.id, Outcome.STORED))
    if fresh:
        append(actor, target, fresh)
        audit.log(actor, "thread.append", target.id, target.subject_id)
    return Delivery(thread, target, arrivals)


@transaction.atomic
def assign_thread(actor: Actor, thread_id: UUID, *, subject: str) -> Thread:
    """Records that were already drawn from the thread stay with the subject they have."""
    actor.require(Right.OPERATE)
    locks.exclude_writers(actor.workspace_id)
    thread = get_thread(actor, thread_id)
    archived.restore(actor, [thread])
    previous, thread.subject = thread.subject_id, subject_to_write(actor, subject)
    thread.save(update_fields=["subject"])
    for react in on_assigned:
        react(thread, previous)
    audit.log(actor, "thread.assign", thread.id, thread.subject_id)
    return thread


@transaction.atomic
def set_aside(actor: Actor, thread_id: UUID, *, aside: bool) -> Thread:
    """Out of the Inbox, until its checkpoints change. Its agent goes on waiting."""
    actor.require(Right.OPERATE)
    locks.join_writers(actor.workspace_id)
    thread = get_thread(actor, thread_id)
    waiting = Thread.objects.filter(id=thread.id, waiting_since__isnull=False)
    if not waiting.update(is_set_aside=aside):
        raise Conflict(_("This thread is not waiting."))
    audit.log(
        actor, "thread.set_aside" if aside else "thread.take_up", thread.id, thread.subject_id
    )
    return get_thread(actor, thread_id)


def move_threads(actor: Actor, source: Subject, target: Subject) -> None:
    Thread.with_hidden.filter(subject=source).update(subject=target)


def lock_thread(actor: Actor, name: str, subject_name: str | None, scope: str | None) -> Thread:
    """The thread to write to, created if new. Call it under `locks.join_writers`."""
    subject = subject_to_write(actor, subject_name)
    thread, _created = Thread.objects.select_for_update(no_key=True).get_or_create(
        workspace_id=actor.workspace_id,
        name=name,
        defaults={"subject": subject, "scope": scope or "", "paused": lambda: _has_paused(subject)},
    )
    if subject and thread.subject_id != subject.id:
        if subject_name is None:
            raise NotFound(field="thread_id")
        raise subject_differs()
    archived.restore(actor, [thread])
    return thread


def _has_paused(subject: Subject | None) -> bool:
    return subject is not None and any(has_paused(subject.id) for has_paused in pause_checks)


def subject_differs() -> Conflict:
    return Conflict(
        "This thread has another subject, or none. An operator can assign it.",
        field="subject_id",
        code="subject_differs",
    )


def next_row(thread: Thread, message: NewMessage, now: datetime) -> Message:
    thread.last_position += 1
    return Message(
        workspace_id=thread.workspace_id,
        thread=thread,
        position=thread.last_position,
        name=message.id,
        scope=thread.scope,
        revises="",
        off_record=thread.paused,
        role=message.role,
        author=message.name or "",
        text=message.text,
        parts=message.content if isinstance(message.content, list) else None,
        tool_calls=message.tool_calls or None,
        tool_call_id=message.tool_call_id or "",
        fingerprint=message.fingerprint,
        # A date in the future would outrank every decision that a person makes until then.
        created_at=min(message.created_at or now, now),
        received_at=now,
    )


def append(
    actor: Actor, thread: Thread, fresh: list[Message], along: Sequence[prepared.Change] = ()
) -> None:
    """Store rows from `next_row` in a thread from `lock_thread`, in one statement with `along`."""
    withholding.screen(thread, fresh)
    times = [message.created_at for message in fresh]
    if thread.last_position > len(fresh):
        times.append(thread.last_message_at)
    thread.last_message_at = max(times)
    progress = prepared.Change(
        "UPDATE threads_thread SET last_position = %s, last_message_at = %s WHERE id = %s",
        [thread.last_position, thread.last_message_at, thread.id],
    )
    if len(fresh) == 1:
        prepared.apply(prepared.insertion(fresh[0]), progress, *along)
    else:
        prepared.copy_in(fresh)
        prepared.apply(progress, *along)
    for react in on_stored:
        react(actor, thread, fresh)
