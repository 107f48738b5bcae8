"""Recognises erased messages among the words that a caller sends with its request."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any
from uuid import UUID

from agents.checkpoints.redaction import DISTINCTIVE_CHARS, ERASED, ERASED_TOOL
from agents.contexts import chat
from agents.contexts.asking import Ask, Place
from agents.contexts.chat import Call
from agents.contexts.lines import AFTER_EXCERPT
from agents.core.ids import fingerprint, keyed_hash
from agents.erasure.tombstones import buried_among
from agents.threads.erasing import wording_stone
from agents.threads.models import Message
from agents.threads.withholding import RANDOM_ID
from agents.threads.writing import NewMessage, citation_stone, tombstone_id


def texts_of(messages: Iterable[NewMessage]) -> set[str]:
    return {said.text.strip() for message in messages for said in chat.read(message)} - {""}


def sent_with(ask: Ask) -> set[str]:
    return (texts_of(ask.messages or ()) | {ask.query.strip()}) - {""}


def trace_of(text: str) -> UUID:
    return fingerprint("words", text)


def is_distinctive(text: str) -> bool:
    return len(text) >= DISTINCTIVE_CHARS


def stone_of(workspace_id: UUID, subject_id: UUID | None, text: str) -> UUID:
    return keyed_hash("words", workspace_id, subject_id, text)


def without_erased_messages(workspace_id: UUID, place: Place, ask: Ask) -> Ask:
    """Blanks the erased messages that an agent sends again from its own copy."""
    if not (ask.messages and place.thread_name):
        return ask
    pairs = list(zip(ask.messages, _are_erased(workspace_id, place, ask.messages), strict=True))
    erased = [message for message, is_erased in pairs if is_erased]
    if not erased:
        return ask
    is_last = pairs[-1][1] and ask.query.strip() in texts_of(erased)
    return replace(
        ask,
        messages=[part for m, is_erased in pairs for part in (_blanked(m) if is_erased else [m])],
        erased_ids={message.id for message in erased},
        query=ERASED if is_last else ask.query,
    )


def _are_erased(workspace_id: UUID, place: Place, messages: Sequence[NewMessage]) -> list[bool]:
    """An id is free for new words. Only a random one is taken to be the same message regardless."""
    where = workspace_id, place.thread_name
    random_ids = {message.id for message in messages if RANDOM_ID.search(message.id)}
    if random_ids and place.thread:
        stored = Message.objects.filter(thread=place.thread, name__in=random_ids)
        random_ids -= set(stored.values_list("name", flat=True))
    stones = [
        [
            tombstone_id(*where, message.id, message.fingerprint),
            wording_stone(*where, message.id, message.text, message.tool_calls),
            citation_stone(*where, message.id) if message.id in random_ids else None,
        ]
        for message in messages
    ]
    buried = buried_among(stone for its in stones for stone in its if stone)
    return [not buried.isdisjoint(its) for its in stones]


def erased_among(workspace_id: UUID, place: Place, ask: Ask) -> list[str]:
    """Words that an erased message had. They may be said anew, so the model still gets them."""
    texts = filter(is_distinctive, sent_with(ask))
    stones = {stone_of(workspace_id, place.subject_id, text): text for text in texts}
    erased = {stones[stone] for stone in buried_among(stones)} if stones else set()
    if erased and place.thread:
        anew = Message.objects.filter(thread=place.thread, text__in=erased)
        erased -= set(anew.values_list("text", flat=True))
    return sorted(erased, key=len, reverse=True)


def without(texts: list[str], value: Any) -> Any:
    """JSON with a placeholder for each of the texts, wherever it stands."""
    if isinstance(value, str):
        for text in texts:
            head, is_excerpt, _rest = value.partition(AFTER_EXCERPT)
            is_of_it = is_excerpt and head.strip() and text.startswith(head.strip())
            value = ERASED if is_of_it else value.replace(text, ERASED)
    elif texts and isinstance(value, list):
        return [without(texts, item) for item in value]
    elif texts and isinstance(value, dict):
        return {key: without(texts, item) for key, item in value.items()}
    return value


def _blanked(message: NewMessage) -> list[NewMessage]:
    """Calls and results keep their ids, so that the conversation stays valid."""
    return [
        NewMessage(
            id=message.id,
            role=said.role,
            content=ERASED,
            tool_calls=[Call(call.id, ERASED_TOOL, "{}").as_chat() for call in said.calls] or None,
            tool_call_id=said.call_id or None,
        )
        for said in chat.read(message)
    ]
