"""Keeps passages in step with messages and records, in the transaction that changes those."""

import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any
from uuid import UUID

from django.db.models import Q, QuerySet

from agents.access.actor import Actor
from agents.access.models import Subject
from agents.core import prepared
from agents.memory.claims import WORDED
from agents.memory.edit import Change, Edit
from agents.memory.models import Record
from agents.recall import embedding, splitting, terms, texts
from agents.recall.models import Passage
from agents.threads.models import SPOKEN, Message, Speaker, Thread, is_reworded

_BATCH = 500
_FEW = 4  # So many go in by a prepared statement, which keeps the step of an agent quick.
_BARE_QUESTION = re.compile(r"[^.!\n]{1,120}[?？]\s?")  # A longer one may tell something too.
_MESSAGE_FIELDS = (
    *("workspace_id", "thread_id", "position", "created_at"),
    *("role", "author", "scope", "text"),
)
Fields = dict[str, Any]


def after_messages(actor: Actor, thread: Thread, messages: list[Message]) -> None:
    """A thread with no subject is in nobody's recall, and is indexed once it is given one."""
    if owner := thread.subject_id:
        on_record = [message for message in messages if not message.off_record]
        _store(thread.workspace_id, (f for m in on_record for f in _of_message(m, owner)))
        if names := {m.revises for m in messages if m.revises and m.role in SPOKEN}:
            wordings = thread.messages.filter(Q(name__in=names) | Q(revises__in=names))
            Passage.objects.filter(message__in=wordings.filter(is_reworded())).delete()


def after_assigning(thread: Thread, previous: UUID | None) -> None:
    if previous:
        Passage.objects.filter(owner=previous, thread_id=thread.id).update(owner=thread.subject_id)
    else:
        index_thread(thread)


def index_thread(thread: Thread) -> None:
    """For a thread that has no passages."""
    if owner := thread.subject_id:
        _store(thread.workspace_id, _of_messages(Message.objects.filter(thread=thread), owner))


def drop_thread(thread: Thread) -> None:
    Passage.objects.filter(message__thread=thread).delete()


def after_edit(edit: Edit) -> None:
    changes = [change for change in edit.changes.values() if _changes_text(change)]
    if reworded := [change.after.id for change in changes if change.before]:
        Passage.objects.filter(record__in=reworded).delete()
    _store(edit.actor.workspace_id, (f for change in changes for f in _of_record(change.after)))


def index_records(workspace_id: UUID, records: list[Record]) -> None:
    """For records that have no passages."""
    _store(workspace_id, (fields for record in records for fields in _of_record(record)))


def after_merging(actor: Actor, source: Subject, target: Subject) -> None:
    Passage.objects.filter(owner=source.id).update(owner=target.id)


def rebuild(
    workspace_id: UUID,
    passages: type[Passage] = Passage,
    messages: type[Message] = Message,
    records: type[Record] = Record,
) -> int:
    """Index a workspace anew, with its writers locked out. A migration gives its own models."""
    passages.objects.filter(workspace_id=workspace_id).delete()
    stored = records.objects.filter(workspace_id=workspace_id, erasure_id=None)
    needed = stored.only("workspace_id", "subject_id", "is_document", *WORDED)
    count = _insert(passages, (f for record in needed.iterator(_BATCH) for f in _of_record(record)))
    said = messages.objects.filter(workspace_id=workspace_id, erasure_id=None)
    for owner in (
        said.exclude(thread__subject=None).values_list("thread__subject", flat=True).distinct()
    ):
        count += _insert(passages, _of_messages(said.filter(thread__subject=owner), owner))
    return count


def _changes_text(change: Change) -> bool:
    before, after = change.before, change.after
    return not before or any(getattr(before, n) != getattr(after, n) for n in WORDED)


def _of_messages(messages: QuerySet[Message], owner: UUID) -> Iterator[Fields]:
    # A copy's messages were said once, and are found in the original.
    current = messages.filter(~is_reworded(messages.model), copy_of=None)
    if hasattr(messages.model, "off_record"):  # A migration's model may be older than the column.
        current = current.filter(off_record=False)
    for message in current.only(*_MESSAGE_FIELDS).iterator(50):
        yield from _of_message(message, owner)


def _of_message(message: Message, owner: UUID) -> Iterator[Fields]:
    # System prompts and tool output are left out: recalled text comes back through them.
    if message.role in SPOKEN:
        yield from _cut(
            message.text or "",
            workspace_id=message.workspace_id,
            owner=owner,
            message_id=message.id,
            thread_id=message.thread_id,
            position=message.position,
            said_at=message.created_at,
            by_user=message.role == Speaker.USER,
            only_asks=bool(_BARE_QUESTION.fullmatch(message.text or "")),
            speaker=terms.of_name(message.author),
            scope=message.scope,
        )


def _of_record(record: Record) -> Iterator[Fields]:
    if record.subject_id or not record.is_document:  # A document with no subject is nobody's.
        yield from _cut(
            texts.of_record(record),
            workspace_id=record.workspace_id,
            owner=record.subject_id or record.workspace_id,
            record_id=record.id,
        )


def _cut(text: str, **shared: Any) -> Iterator[Fields]:
    for start, stop in splitting.spans(text):
        yield {**shared, "start": start, "stop": stop, "terms": terms.packed(text[start:stop])}


def _store(workspace_id: UUID, passages: Iterator[Fields]) -> None:
    first = list(islice(passages, _FEW + 1))
    if len(first) > _FEW:
        rows = (Passage(**fields) for fields in chain(first, passages))
        while batch := list(islice(rows, _BATCH)):
            prepared.copy_in(batch)
    else:
        prepared.apply(*(prepared.insertion(Passage(**fields)) for fields in first))
    if first:
        embedding.schedule(workspace_id)


def _insert(model: type[Passage], passages: Iterator[Fields]) -> int:
    count = 0
    while batch := [model(**fields) for fields in islice(passages, _BATCH)]:
        count += len(model.objects.bulk_create(batch))
    return count
