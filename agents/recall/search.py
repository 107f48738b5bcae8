"""Keyword search over the records in force and the messages that they came from."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import datetime
from uuid import UUID

from django.contrib.postgres.search import SearchQuery, SearchRank
from django.db.models import F, Q, Value

from agents.access.actor import Actor
from agents.access.models import Subject
from agents.access.subjects import find_subject
from agents.core import keywords, limits, scopes
from agents.memory.describe import Memory, describe
from agents.memory.models import SHARED
from agents.memory.reading import Selection, list_records
from agents.recall import passages
from agents.recall.passages import Outdated
from agents.threads.models import SPOKEN, Message
from agents.threads.reading import list_messages

SOURCES = ("memories", "messages")
_NOBODY = UUID(int=0)
_BY_LOG_LENGTH = Value(1)  # Of two texts that match alike, the shorter is more to the point.


@dataclass(frozen=True, kw_only=True)
class Hit:
    type: str
    id: UUID
    text: str
    score: float
    said_at: datetime
    thread_id: str | None
    message_id: str | None
    memory: Memory | None = None
    message: Message | None = None
    outdated: Collection[Outdated] = ()

    @property
    def signals(self) -> dict[str, float]:
        return {"keywords": self.score}


def search(
    actor: Actor,
    *,
    query: str,
    subject: str | None = None,
    scope: str | None = None,
    sources: Collection[str] = SOURCES,
    limit: int = 10,
) -> list[Hit]:
    """Best first. With no subject it finds shared records alone, and with no scope, any scope."""
    about = find_subject(actor, subject)
    terms = keywords.any_word(query)
    hits = []
    if "memories" in sources:
        hits += _records(actor, terms, about, scope, limit)
    if "messages" in sources and about:
        hits += _messages(actor, terms, about, scope, limit)
    return sorted(hits, key=lambda hit: -hit.score)[:limit]


def _records(
    actor: Actor, terms: SearchQuery, about: Subject | None, scope: str | None, limit: int
) -> list[Hit]:
    records = list_records(actor, Selection(scope=scope)).filter(
        (SHARED | Q(subject=about)) if about else SHARED
    )
    ranked = records.filter(keywords=terms).annotate(score=_rank(terms)).order_by("-score", "-id")
    best = list(ranked[:limit])
    hits = []
    # A shared record may quote anyone. This answer is for one subject's conversation, or nobody's.
    confined = replace(actor, subject_id=about.id if about else _NOBODY)
    for record, memory in zip(best, describe(confined, best), strict=True):
        source = next((row for row in memory.evidence if row.message_id), None)
        hits.append(
            Hit(
                type="memory",
                id=record.id,
                text=record.statement,
                score=record.score,
                said_at=record.asserted_at,
                thread_id=source.thread_name if source else None,
                message_id=source.message_name if source else None,
                memory=memory,
            )
        )
    return hits


def _messages(
    actor: Actor, terms: SearchQuery, about: Subject, scope: str | None, limit: int
) -> list[Hit]:
    # System prompts and tool output are left out: recalled text comes back through them.
    messages = list_messages(actor).filter(thread__subject=about, role__in=SPOKEN, keywords=terms)
    if scope is not None:
        messages = messages.filter(scope__in=scopes.enclosing(scope))
    ranked = passages.not_withheld(messages).annotate(score=_rank(terms))
    best = list(ranked.order_by("-score", "-created_at", "-position")[:limit])
    outdated = passages.outdated_parts(actor, best)
    return [
        Hit(
            type="message",
            id=message.id,
            text=(message.text or "")[: limits.MESSAGE_INDEXED_CHARS],
            score=message.score,
            said_at=message.created_at,
            thread_id=message.thread.name,
            message_id=message.name,
            message=message,
            outdated=outdated.get(message.id, []),
        )
        for message in best
    ]


def _rank(terms: SearchQuery) -> SearchRank:
    return SearchRank(F("keywords"), terms, normalization=_BY_LOG_LENGTH)
