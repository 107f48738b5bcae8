"""Putting and deleting items."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from django.db import IntegrityError, transaction
from django.db.models import Q
from django.utils import timezone

from agents.access import locks
from agents.access.actor import Actor
from agents.access.roles import Right, Role
from agents.access.subjects import get_subject, subject_to_write
from agents.core.errors import Forbidden, Unavailable
from agents.integrations.models import Item
from agents.integrations.store.indexing import index
from agents.integrations.store.items import address_of, lock_subjects, visible_items
from agents.integrations.store.ownership import Rule
from agents.memory import overwriting
from agents.memory.edit import Edit
from agents.memory.editing import editing
from agents.memory.models import Record, documents_lock
from agents.memory.reconcile import Outcome, Result
from agents.memory.vocabulary import Act, EvidenceKind


@dataclass(frozen=True)
class Past:
    """An imported item's times in the store that it comes from."""

    created_at: datetime
    updated_at: datetime
    expires_at: datetime | None


@dataclass(frozen=True, kw_only=True)
class Put:
    namespace: Sequence[str]
    key: str
    value: dict[str, Any] | None  # None deletes
    indexed_fields: Sequence[str] | None = None  # None: the whole value
    ttl: timedelta | None = None
    subject: str | None = None  # default: by the rule
    past: Past | None = None

    @property
    def address(self) -> UUID:
        return address_of(self.namespace, self.key)


@dataclass(frozen=True)
class Written:
    outcome: Outcome
    memory_id: UUID | None  # None when there was nothing to delete


class _SubjectChanged(Unavailable):
    def __init__(self) -> None:
        super().__init__("Another writer gave this item another subject just now. Try again.")


@transaction.atomic
def write(actor: Actor, puts: Sequence[Put], rule: Rule) -> list[Written]:
    """Of several puts to one item only the last is made, and each gets its result."""
    actor.require(Right.REMEMBER)
    # A graph that runs with an operator's key is still no person.
    actor = replace(actor, role=Role.AGENT)
    locks.join_writers(actor.workspace_id)
    last = {put.address: put for put in puts}
    held = _named(actor, last)
    subjects = _subjects(actor, list(last.values()), held, rule)
    locked = {item.subject_id for item in held.values()} | set(subjects.values())
    lock_subjects(actor, locked)
    held, done = _named(actor, last), {}  # Again, now that they can't change.
    for address, put in last.items():
        item = held.get(address)
        if item and item.subject_id not in locked:
            if address not in subjects:
                continue  # It came after this delete began.
            raise _SubjectChanged
        if put.value is not None:
            done[address] = _put(actor, item, put, put.value, subjects[address])
        elif item:
            with editing(actor, documents_lock(actor.workspace_id, item.subject_id)) as edit:
                if result := overwriting.delete(edit, item.id):
                    done[address] = result
    results = (done.get(put.address) for put in puts)
    return [
        Written(r.outcome, r.record.id) if r else Written(Outcome.REPEAT, None) for r in results
    ]


def _named(actor: Actor, addresses: Collection[UUID]) -> dict[UUID, Item]:
    return {item.address: item for item in visible_items(actor).filter(address__in=addresses)}


def _subjects(
    actor: Actor, puts: Sequence[Put], held: dict[UUID, Item], rule: Rule
) -> dict[UUID, UUID | None]:
    """By address, for each put with a value. An item keeps the subject that it has."""
    found: dict[UUID, UUID | None] = {}
    names: dict[UUID, str | None] = {}
    for put in (put for put in puts if put.value is not None):
        if (item := held.get(put.address)) and item.subject_id:
            found[put.address] = item.subject_id
        else:
            names[put.address] = put.subject or rule.subject_of(put.namespace)
    # In order, since creating a subject waits for whoever else is creating it.
    ids = {name: _subject_id(actor, name) for name in sorted(set(names.values()), key=repr)}
    return found | {address: ids[name] for address, name in names.items()}


def _subject_id(actor: Actor, name: str | None) -> UUID | None:
    try:
        subject = subject_to_write(actor, name)
    except Forbidden:
        detail = "This key is bound to one subject, and the namespace rule names another."
        raise Forbidden(detail, field="namespace") from None
    return subject.id if subject else None


def _put(
    actor: Actor, item: Item | None, put: Put, value: dict[str, Any], subject_id: UUID | None
) -> Result:
    item = item or _claim_name(actor, put, subject_id)
    with editing(actor, documents_lock(actor.workspace_id, item.subject_id)) as edit:
        if subject_id and not item.subject_id:
            _adopt(edit, item, subject_id)
        kept_until = None if put.ttl is None else edit.now + put.ttl
        kind = EvidenceKind.AGENT_CLAIM
        if past := put.past:
            edit.now, kept_until, kind = past.updated_at, past.expires_at, EvidenceKind.IMPORTED
        result = overwriting.put(
            edit, item.id, item.subject_id, value, kept_until=kept_until, kind=kind
        )
        item.ttl = put.ttl
        item.indexed_fields = None if put.indexed_fields is None else list(put.indexed_fields)
        if result.is_new:
            item.created_at = past.created_at if past else edit.now
        item.save(update_fields=["subject", "ttl", "indexed_fields", "created_at"])
        if result.record.id not in edit.changes:
            index(item, result.record, edit.now)  # The value is as it was; `index` may not be.
    return result


def _claim_name(actor: Actor, put: Put, subject_id: UUID | None) -> Item:
    private = _is_private(actor, put)
    # The subject's own key may have written here first. It must not come to see two items.
    item = Item.objects.filter(Q(subject_id=subject_id), address=put.address, private=True).first()
    if item is None:
        now = put.past.created_at if put.past else timezone.now()
        namespace = list(put.namespace)
        neighbours = visible_items(actor).filter(namespace__contains=namespace, namespace=namespace)
        item = Item(
            workspace_id=actor.workspace_id,
            subject_id=subject_id,
            namespace=namespace,
            key=put.key,
            address=put.address,
            created_at=now,
            namespace_created_at=min(
                neighbours.values_list("namespace_created_at", flat=True)[:1], default=now
            ),
        )
    item.private = private
    try:
        item.save(force_insert=item._state.adding)
    except IntegrityError:
        raise _SubjectChanged from None
    return item


def _is_private(actor: Actor, put: Put) -> bool:
    """A bound key must not write what an agent would read for someone else, or for everyone."""
    if actor.subject_id is None:
        return False
    name = get_subject(actor, actor.subject_id).name
    if Rule().subject_of(put.namespace) != name:  # The key's own rule could say anything.
        return True
    taken = Item.objects.filter(workspace_id=actor.workspace_id, address=put.address, private=False)
    return taken.exists()


def _adopt(edit: Edit, item: Item, subject_id: UUID) -> None:
    """The item was nobody's, and the rule now names its subject."""
    if Item.objects.filter(subject_id=subject_id, address=item.address).exists():
        return  # The subject has a private item of this name.
    item.subject_id = subject_id
    for record in edit.load(Record.objects.filter(line=item.id)):
        edit.revise(record, Act.UPDATE, subject_id=subject_id)
