"""An agent that keeps its own copy of a conversation sends an erased message again."""

from collections.abc import Sequence

from agents.checkpoints import lists, messages
from agents.checkpoints.drafts import NewCheckpoint, NewWrite
from agents.checkpoints.models import Checkpoint
from agents.checkpoints.redaction import ERASED, Redaction, message_stone, messages_in
from agents.checkpoints.shelf import Reach, Shelf
from agents.erasure.tombstones import buried_among
from agents.threads.models import Thread


def drop_erased_messages(
    thread: Thread,
    shelf: Shelf,
    reach: Reach,
    checkpoint: NewCheckpoint | None,
    writes: Sequence[NewWrite],
    parent: Checkpoint | None,
    *,
    has_read_since: bool,
) -> None:
    """A message with no id is known by its words alone, which may also be said anew."""
    arriving = reach.roots + [shelf.node(digest) for digest in reach.new]
    is_anew = has_read_since or _keeps_placeholders(shelf, checkpoint, parent)
    by_stone = {
        message_stone(thread, message.id, message.fingerprint): (message, node)
        for message, node in messages_in(shelf, arriving)
        if message.id or not is_anew
    }
    if not (erased := buried_among(by_stone) if by_stone else None):
        return
    redaction = Redaction(shelf)
    for stone in erased:
        redaction.add(*by_stone[stone])
    shelf.load_all(reach.roots)
    for write in writes:
        write.value = redaction.clean(write.value, is_wording=write.channel == "messages")
    if checkpoint:
        checkpoint.state = redaction.clean_state(checkpoint.state, checkpoint.messages_key)
        checkpoint.metadata = redaction.clean(checkpoint.metadata)


def _keeps_placeholders(
    shelf: Shelf, checkpoint: NewCheckpoint | None, parent: Checkpoint | None
) -> bool:
    """Whether the new state keeps each `[erased]`, and so was read after the erasure."""
    if checkpoint is None or parent is None:
        return False
    before, after = (
        lists.entries_of(shelf, row.state.get(checkpoint.messages_key))
        for row in (parent, checkpoint)
    )
    if before is None or after is None:
        return False
    gone = shelf.expand([item for _, item in lists.changes(shelf, before, after).removed])
    return not any(ERASED in repr(messages.fields_of(item)) for item in gone)
