"""Reads a thread's summary. What may be shown is decided now, so no change waits for a job."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from django.db.models import QuerySet
from django.db.models.functions import Left

from agents.access.actor import Actor
from agents.consolidation.models import Summary, SummaryLine
from agents.consolidation.privacy.choices import choices_of
from agents.contexts import standing
from agents.contexts.history import Heard
from agents.contexts.summaries import Point
from agents.core import limits
from agents.core.text import fold
from agents.recall import terms
from agents.recall.passages import Outdated
from agents.threads import archived
from agents.threads.models import Message, Thread, is_reworded
from agents.threads.reading import get_thread
from agents.threads.writing import NewMessage


@dataclass(frozen=True)
class Digest:
    thread: Thread
    lines: list[Point]
    updated_at: datetime | None
    unread: int  # messages that came after it


def get_summary(actor: Actor, thread_id: UUID) -> Digest:
    thread = get_thread(actor, thread_id)
    archived.restore(actor, [thread])
    summary = Summary.objects.filter(thread=thread).first()
    if summary is None:
        return Digest(thread, [], None, thread.last_position)
    unread = max(thread.last_position - summary.position, 0)
    return Digest(thread, points_of(actor, thread), summary.updated_at, unread)


def points_of(actor: Actor, thread: Thread) -> list[Point]:
    """In the order in which they were said."""
    if thread.archived_at or thread.last_position < limits.SUMMARY_FROM_MESSAGES:
        return []
    rows = SummaryLine.objects.filter(summary=thread.id)
    lines = list(rows.order_by("message__created_at", "message__position", "start"))
    if not lines:
        return []
    named = {id for line in lines for id in (line.message_id, line.answers_id) if id}
    found = _with_openings(Message.objects.filter(id__in=named, off_record=False))
    messages = {message.id: message for message, _opening in found}
    openings = {message.id: opening for message, opening in found}
    heard = [Heard(NewMessage(id=m.sent_id, role=m.role), m.fingerprint) for m in messages.values()]
    sources = dict(zip(messages, standing.sources_of(actor, thread, heard), strict=True))
    free = {None, *(id for id, source in sources.items() if not source.withheld)}
    choices = choices_of(thread.subject_id)
    points = []
    for line in (line for line in lines if {line.message_id, line.answers_id} <= free):
        whole = openings[line.message_id]
        text = whole[line.start : line.stop]
        outdated = sources[line.message_id].outdated
        if not (choices.excludes(text) or _says_any(text, whole, outdated)):
            points.append(Point(line.kind, text, messages[line.message_id], line.start))
    return points


def _with_openings(messages: QuerySet[Message]) -> list[tuple[Message, str]]:
    """Without those that a checkpoint has reworded since."""
    rows = messages.filter(~is_reworded()).defer("text", "parts", "tool_calls", "keywords")
    opened = rows.annotate(opening=Left("text", limits.SUMMARY_READ_CHARS))
    return [(message, message.opening or "") for message in opened]


def _says_any(sentence: str, message: str, outdated: Iterable[Outdated]) -> bool:
    """A sentence is clear of an old fact only if its quote lies elsewhere in the message."""
    for part in outdated:
        quoted = terms.set_of(part.quote)
        if not quoted or fold(part.quote) not in fold(message) or quoted & terms.set_of(sentence):
            return True
    return False
