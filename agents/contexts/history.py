"""Reads the end of a conversation: the caller's own, a checkpoint's, or the transcript's."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from uuid import UUID

from django.db.models import QuerySet

from agents.access.actor import Actor
from agents.checkpoints import conversation, lists, messages
from agents.checkpoints.folding import length
from agents.checkpoints.models import ROOT, Checkpoint
from agents.checkpoints.packing import Node
from agents.checkpoints.plain import as_json, as_storable
from agents.checkpoints.reading import find_checkpoint, list_checkpoints
from agents.checkpoints.shelf import Shelf
from agents.contexts import chat
from agents.contexts.asking import Ask, Settings
from agents.core import limits
from agents.threads.models import SPOKEN, Message, Speaker, Thread
from agents.threads.reading import list_messages
from agents.threads.writing import NewMessage, as_sent

_PAGE = 50
_CHARS_PER_TOKEN = 8  # more than any prose has, so that reading never stops short of the budget
_LEAST_TOKENS = 6


@dataclass(frozen=True)
class Heard:
    message: NewMessage  # its id is "" if it has none
    fingerprint: UUID  # of the form that the transcript has it in


@dataclass(frozen=True)
class History:
    heard: list[Heard]  # oldest first
    is_whole: bool


def read(actor: Actor, thread: Thread | None, ask: Ask) -> History:
    """No more of it than the budget and `max_turns` could take."""
    if ask.messages is not None:
        return History([Heard(m, m.fingerprint) for m in ask.messages], is_whole=True)
    if thread is None:
        return History([], is_whole=True)
    heard: list[Heard] = []
    for page, is_last in _pages(actor, thread, ask):
        heard = page + heard
        if is_last:
            return History(heard, is_whole=True)
        if _is_enough(heard, ask.settings) or len(heard) >= limits.CONTEXT_MESSAGES_READ:
            break
    if not any(chat.begins_turn(one.message) for one in heard):
        # The agent has worked on one request for very long, and must still be told what it was.
        asked = _transcript(actor, thread, ask).filter(role=Speaker.USER, text__gt="")
        heard = _of_rows(asked[:1]) + heard
    return History(heard, is_whole=False)


def _is_enough(heard: list[Heard], settings: Settings) -> bool:
    turns = sum(chat.begins_turn(one.message) for one in heard)
    if settings.max_turns is not None and turns > settings.max_turns + 1:
        return True
    # A tool's result can be cleared, so its size says nothing of the room that it will take.
    spoken = (one.message.text or "" for one in heard if one.message.role in SPOKEN)
    least = len(heard) * _LEAST_TOKENS + sum(map(len, spoken)) // _CHARS_PER_TOKEN
    return turns > 0 and least > settings.room


def _pages(actor: Actor, thread: Thread, ask: Ask) -> Iterator[tuple[list[Heard], bool]]:
    """From the end backwards, each with whether it reaches the beginning."""
    if checkpoint := _checkpoint(actor, thread, ask):
        shelf = Shelf(thread.id)
        entries = conversation.entries_at(shelf, checkpoint)
        if entries or checkpoint.messages_key in checkpoint.state:
            for start, stop in _stretches():
                end = length(entries)
                items = lists.stretch(shelf, entries, max(end - stop, 0), end - start)
                yield list(filter(None, map(_of_node, shelf.expand(items)))), stop >= end
            return
    seen: set[str] = set()
    for start, stop in _stretches():
        rows = list(_transcript(actor, thread, ask)[start : stop + 1])
        latest = []  # A rewording sorts after the wording that it replaces.
        for row in rows[: stop - start]:
            if row.sent_id not in seen:
                seen.add(row.sent_id)
                latest.append(row)
        yield _of_rows(latest), len(rows) <= stop - start


def _stretches() -> Iterator[tuple[int, int]]:
    start, stop = 0, _PAGE
    while start < limits.CONTEXT_MESSAGES_READ:
        yield start, stop
        start, stop = stop, min(2 * stop, limits.CONTEXT_MESSAGES_READ)


def _transcript(actor: Actor, thread: Thread, ask: Ask) -> QuerySet[Message]:
    rows = list_messages(actor).filter(thread=thread).select_related(None).reverse()
    return rows.filter(received_at__lte=ask.asked_at) if ask.asked_at else rows


def _checkpoint(actor: Actor, thread: Thread, ask: Ask) -> Checkpoint | None:
    if ask.asked_at is None:
        return find_checkpoint(thread, ROOT)[0]
    own = list_checkpoints(actor, thread=thread.name, namespace=ROOT)
    return own.filter(created_at__lte=ask.asked_at).first()


def _of_rows(newest_first: Iterable[Message]) -> list[Heard]:
    return [Heard(as_sent(row), row.fingerprint) for row in newest_first][::-1]


def _of_node(node: Node) -> Heard | None:
    """The transcript keeps only the outline of images and tool traffic among a content's parts."""
    if (message := messages.read(node)) is None:
        return None
    if not isinstance(message.content, list):
        return Heard(message, message.fingerprint)
    parts = as_storable(as_json((messages.fields_of(node) or {})["content"]))
    content = [part for part in parts if isinstance(part, str | dict)]
    return Heard(replace(message, content=content), message.fingerprint)
