"""Finds the messages that a checkpoint brings to its thread's transcript."""

from dataclasses import replace
from datetime import datetime

from django.utils import timezone

from agents.checkpoints import conversation, lists, messages, sql
from agents.checkpoints.folding import length
from agents.checkpoints.models import ROOT, Checkpoint
from agents.checkpoints.packing import Node
from agents.checkpoints.redaction import ERASED
from agents.checkpoints.shelf import Shelf
from agents.core import limits
from agents.core.errors import Invalid
from agents.threads import withholding, writing
from agents.threads.models import Message, Speaker, Thread
from agents.threads.writing import NewMessage


def new_messages(
    thread: Thread,
    shelf: Shelf,
    checkpoint: Checkpoint,
    parent: Checkpoint | None,
    *,
    consolidate: bool,
    said_at: datetime | None = None,
) -> list[Message]:
    """The rows to append. A subgraph's own messages stay out: its "user" is often another model."""
    if checkpoint.namespace != ROOT or not checkpoint.messages_key:
        return []
    said, own_ids = _brought_by(shelf, checkpoint, parent)
    if not said:
        return []
    if said_at:
        said = [replace(message, created_at=said_at) for message in said]
    now = timezone.now()
    names = [name for message in said for name in (message.id, _revision_name(message))]
    # What an earlier thread of this name lost stays out, though the agent's state may have it.
    stones = {
        writing.tombstone_id(thread.workspace_id, thread.name, m.id, m.fingerprint): m
        for m in said
        if m.id in own_ids
    }
    roaming = {
        stone: m.id
        for m in stones.values()
        if (stone := withholding.roaming_stone(thread.workspace_id, m.id, m.fingerprint))
    }
    known, buried = sql.messages_named(thread.id, names, [*stones, *roaming])
    erased = {(m.id, m.fingerprint) for stone, m in stones.items() if stone in buried}
    withheld = {id for stone, id in roaming.items() if stone in buried}
    fresh = []
    for message in said:
        first = known.get(message.id)
        is_repeat = first and first.fingerprint == message.fingerprint
        if is_repeat or (message.id, message.fingerprint) in erased:
            continue
        if first:  # It takes the first one's place in the order.
            revision = replace(message, id=_revision_name(message), created_at=first.created_at)
            if revision.id in known:
                continue
            row = writing.next_row(thread, revision, now)
            row.revises, row.withheld = message.id, first.withheld
            row.off_record |= first.off_record
        else:
            row = writing.next_row(thread, message, now)
        row.withheld |= message.id in withheld
        row.awaits_consolidation = consolidate and message.role == Speaker.USER
        known[row.name] = sql.Said(row.fingerprint, row.created_at, row.withheld, row.off_record)
        fresh.append(row)
        shelf.lend(row)
    return fresh


def _brought_by(
    shelf: Shelf, checkpoint: Checkpoint, parent: Checkpoint | None
) -> tuple[list[NewMessage], set[str]]:
    """The messages, each with an id, and those of the ids that are their own."""
    key = checkpoint.messages_key
    if key in checkpoint.state:
        before = conversation.list_in(shelf, parent.state.get(key)) if parent else None
        after = conversation.list_in(shelf, checkpoint.state[key])
        _check_count(length(after or []) - length(before or []))
        changes = lists.changes(shelf, before or [], after or [])
    elif parent and key in (checkpoint.frame or {}).get("channel_versions", ()):
        # A DeltaChannel keeps no value, only the writes that led here.
        writes = sql.writes_of(parent.thread_id, [parent.id])
        updates = shelf.expand([write.value for write in writes if write.channel == key])
        items = [item for update in updates for item in messages.items_of(update)]
        changes = lists.Changes(removed=[], added=list(enumerate(items)))
    else:
        return [], set()
    _check_count(len(changes.added))
    # An index tells messages with no id apart only while the list does nothing but grow.
    only_grows = key in checkpoint.state and not changes.removed
    prefix = "" if only_grows else f"{checkpoint.id.hex[:8]}."
    replaced = dict(changes.removed)
    is_edit = checkpoint.metadata.get("source") == "update"
    said, own_ids = [], set()
    for index, item in shelf.expand([list(placed) for placed in changes.added]):
        if (message := messages.read(item)) and message.content != ERASED:
            own_ids.add(message.id)
            id = message.id or (is_edit and _reworded(shelf, replaced.get(index), message))
            said.append(replace(message, id=id or f"{prefix}{index}-{message.fingerprint.hex[:8]}"))
    return said, own_ids


def _check_count(added: int) -> None:
    if added > limits.MESSAGES_PER_CHECKPOINT:
        most = f"{limits.MESSAGES_PER_CHECKPOINT:,}"
        raise Invalid(f"A checkpoint may add {most} messages at most.", field="state")


def _reworded(shelf: Shelf, item: Node, message: NewMessage) -> str | None:
    """The name of the message with no id whose place this one takes."""
    old = messages.read(shelf.expand(item))
    if old is None or old.id or old.role != message.role:
        return None
    rows = Message.objects.filter(thread_id=shelf.thread_id, fingerprint=old.fingerprint)
    row = rows.only("name", "revises").order_by("position").last()
    return row.sent_id if row else None


def _revision_name(message: NewMessage) -> str:
    return f"{message.id}~{message.fingerprint.hex[:8]}"
