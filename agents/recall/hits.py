"""Loads the messages and records behind ranked passages."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from uuid import UUID

from agents.access.actor import Actor
from agents.access.models import Subject
from agents.core import limits, prepared
from agents.memory.describe import Memory, describe
from agents.memory.models import Record
from agents.memory.reading import visible_records
from agents.recall import passages, texts
from agents.recall.passages import Outdated
from agents.recall.ranking import Ranked
from agents.threads.models import Message
from agents.threads.reading import list_messages

_NOBODY = UUID(int=0)
_PLACES = """
    SELECT p.id, p.message_id, p.record_id, p.start, p.stop, m.author, p.said_at,
        substr(m.text, p.start + 1, p.stop - p.start)
    FROM recall_passage p LEFT JOIN threads_message m ON m.id = p.message_id
    WHERE p.id = ANY(%s::bigint[])
"""


@dataclass(frozen=True, kw_only=True)
class Hit:
    type: str
    id: UUID
    text: str
    excerpt: str  # the part of a long text that matched
    signals: dict[str, float]
    relevant: bool
    said_at: datetime
    thread_id: str | None
    message_id: str | None
    memory: Memory | None = None
    message: Message | None = None
    outdated: Collection[Outdated] = ()

    @property
    def score(self) -> float:
        return sum(self.signals.values())


@dataclass(frozen=True, kw_only=True)
class Excerpt:
    """A passage's words, and where they are from."""

    text: str
    message_id: UUID | None = None
    record: Record | None = None
    author: str = ""
    said_at: datetime


def excerpts(actor: Actor, ids: Collection[int]) -> dict[int, Excerpt]:
    """A passage that went since it was ranked is left out."""
    rows = prepared.run(_PLACES, [prepared.array(ids)]) if ids else []
    record_ids = [row[2] for row in rows if row[2]]
    records = visible_records(actor).in_bulk(record_ids) if record_ids else {}
    found = {}
    for id, message_id, record_id, start, stop, author, said_at, text in rows:
        if message_id:
            found[id] = Excerpt(text=text, message_id=message_id, author=author, said_at=said_at)
        elif record := records.get(record_id):
            text = texts.of_record(record)[start:stop]
            found[id] = Excerpt(text=text, record=record, said_at=record.valid_from)
    return found


def load(
    actor: Actor, about: Subject | None, ranked: Sequence[tuple[Ranked, Excerpt]]
) -> list[Hit]:
    # A shared record may quote anyone. This answer is for one subject's conversation, or nobody's.
    confined = replace(actor, subject_id=about.id if about else _NOBODY)
    records = [excerpt.record for _, excerpt in ranked if excerpt.record]
    memories = {memory.record: memory for memory in describe(confined, records)}
    messages = list_messages(confined).in_bulk([e.message_id for _, e in ranked if e.message_id])
    outdated = passages.outdated_parts(actor, list(messages.values()))
    hits = []
    for place, excerpt in ranked:
        if excerpt.record:
            hits.append(_of_memory(place, excerpt, memories[excerpt.record]))
        elif message := messages.get(excerpt.message_id):
            hits.append(_of_message(place, excerpt, message, outdated.get(message.id, [])))
    return hits


def _of_memory(place: Ranked, excerpt: Excerpt, memory: Memory) -> Hit:
    statement = memory.record.statement
    is_plain = excerpt.text.startswith(statement) and not isinstance(
        memory.record.value, dict | list
    )
    source = next((row for row in memory.evidence if row.message_id), None)
    return Hit(
        type="memory",
        id=memory.record.id,
        text=statement,
        excerpt=statement if is_plain else excerpt.text.strip(),
        signals=place.signals,
        relevant=place.relevant,
        said_at=memory.record.asserted_at,
        thread_id=source.thread_name if source else None,
        message_id=source.message_name if source else None,
        memory=memory,
    )


def _of_message(place: Ranked, excerpt: Excerpt, message: Message, parts: list[Outdated]) -> Hit:
    text = message.text or ""
    return Hit(
        type="message",
        id=message.id,
        text=text[: limits.MESSAGE_INDEXED_CHARS],
        excerpt=text if text == excerpt.text else excerpt.text.strip(),
        signals=place.signals,
        relevant=place.relevant,
        said_at=message.created_at,
        thread_id=message.thread.name,
        message_id=message.name,
        message=message,
        outdated=parts,
    )
