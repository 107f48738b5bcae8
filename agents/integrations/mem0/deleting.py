"""Mem0's deletes, which are erasures."""

from collections.abc import Sequence
from contextlib import suppress
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, F, OuterRef, QuerySet

from agents.access import audit
from agents.access.actor import Actor
from agents.access.roles import Right
from agents.access.subjects import find_subject
from agents.core import limits
from agents.core.errors import Erased, NotFound
from agents.erasure.erase import begin, erase, erase_many
from agents.erasure.models import TargetType
from agents.integrations.mem0 import entities, originals
from agents.integrations.mem0.batches import item
from agents.integrations.mem0.entities import ANY, LABELS, USER, Ids
from agents.memory.editing import check_may_change, editing_record
from agents.memory.models import Evidence, Record
from agents.memory.reading import get_record, visible_records
from agents.memory.vocabulary import Act, EvidenceKind
from agents.threads.models import Message, Thread
from agents.threads.reading import list_threads


@transaction.atomic
def delete(actor: Actor, memory_id: UUID, *, linked: bool = False) -> None:
    """`linked` also takes what the memory superseded, and what those did."""
    begin(actor)
    ids = [get_record(actor, memory_id).id]
    if linked:
        ids += _predecessors(actor, memory_id)
    _erase_records(actor, ids)


@transaction.atomic
def delete_batch(actor: Actor, memory_ids: Sequence[UUID]) -> None:
    begin(actor)
    found = visible_records(actor).in_bulk(memory_ids)
    for index, id in enumerate(memory_ids):
        with item(index):
            check_may_change(actor, found.get(id) or get_record(actor, id))
    _erase_records(actor, memory_ids)


def delete_all(actor: Actor, ids: Ids) -> None:
    """Erase the memories that have all of these ids, and the conversations that `add` made.

    The subject stays, with its keys, privacy choices and other threads. An erasure stops the
    workspace's writers, so each commits by itself. A repeat finishes what was interrupted.
    """
    actor.require(Right.ERASE)
    records, threads = entities.owned_records(actor), list_threads(actor)
    wanted = {name: None if value == ANY else [value] for name, value in ids.items()}
    if USER in wanted:
        users = entities.users(actor, wanted.pop(USER))
        records, threads = records.filter(subject__in=users), threads.filter(subject__in=users)
    if not wanted:
        _leave_unread(actor, threads)
    conversations = entities.conversations(actor)
    for label, values in wanted.items():
        records = records.filter(entities.in_metadata(label, values))
        conversations = conversations.filter(entities.in_conversation(label, values))
    threads = threads.filter(id__in=conversations.values("thread"))

    going = _not_left_to(threads, records) if wanted else records
    chosen = list(going.values_list("id", flat=True))
    for start in range(0, len(chosen), limits.MEM0_BATCH):
        erase_many(actor, TargetType.MEMORY, chosen[start : start + limits.MEM0_BATCH])
    for id in threads.values_list("id", flat=True):
        erase_many(actor, TargetType.THREAD, [id])
    for id in records.values_list("id", flat=True) if wanted else ():
        _take_labels_off(actor, id)


def delete_entity(actor: Actor, name: str, value: str) -> None:
    """An agent, app or run may be gone already, with the users that `reset` deleted before it."""
    actor.require(Right.ERASE)
    if name == USER:
        if (subject := entities.users(actor, [value]).first()) is None:
            raise NotFound(field=USER)
    else:
        delete_all(actor, {name: value})
        subject = find_subject(actor, entities.stand_in(name, value))
    if subject:
        erase(actor, TargetType.SUBJECT, subject.id)


@transaction.atomic
def _leave_unread(actor: Actor, threads: QuerySet[Thread]) -> None:
    """What was said before the delete must not become a memory a moment after it."""
    begin(actor)
    waiting = Message.objects.filter(thread__in=threads, awaits_consolidation=True)
    waiting.update(awaits_consolidation=False)


def _not_left_to(threads: QuerySet[Thread], records: QuerySet[Record]) -> QuerySet[Record]:
    """The rest go with these threads or, if they were also said elsewhere, stay."""
    evidence = Evidence.objects.filter(record=OuterRef("id"))
    outside = evidence.exclude(message__thread__in=threads)
    said_elsewhere = outside.filter(message__isnull=False, message__erasure_id=None)
    return records.filter(Exists(outside) | ~Exists(evidence)).exclude(Exists(said_elsewhere))


def _predecessors(actor: Actor, record_id: UUID) -> list[UUID]:
    found, latest = list[UUID](), [record_id]
    while latest:
        earlier = visible_records(actor).filter(superseded_by__in=latest).exclude(id__in=found)
        latest = list(earlier.values_list("id", flat=True))
        found += latest
    return found


def _erase_records(actor: Actor, ids: Sequence[UUID]) -> None:
    """A message that was added with `infer=False` is the memory itself, and goes with it."""
    ids = [*ids, *originals.earlier_imports(actor, ids)]
    verbatim = entities.citing(entities.conversations(actor)).filter(
        record__in=ids, kind=EvidenceKind.AGENT_CLAIM, message__text=F("statement")
    )
    message_ids = set(verbatim.values_list("message", flat=True))
    erase_many(actor, TargetType.MEMORY, ids)
    erase_many(actor, TargetType.MESSAGE, message_ids)


def _take_labels_off(actor: Actor, record_id: UUID) -> None:
    """The fact stays for whoever else added it."""
    with suppress(Erased), editing_record(actor, record_id, None) as (edit, record):
        rest = {name: value for name, value in record.metadata.items() if name not in LABELS}
        edit.revise(record, Act.ANNOTATE, metadata=rest)
        audit.log(actor, "memory.annotate", record.id, record.subject_id)
