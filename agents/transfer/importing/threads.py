"""What undoing needs to know of a thread, whichever format added to it."""

from collections.abc import Collection
from datetime import datetime
from uuid import UUID

from agents.checkpoints.models import Checkpoint, Write
from agents.core.ids import fingerprint
from agents.threads.models import Thread


def is_used_since(thread: Thread, since: datetime) -> bool:
    """Whether a run has taken it up, or it has gained a message or a checkpoint."""
    return (
        thread.claim is not None
        or thread.messages.filter(received_at__gt=since).exists()
        or Checkpoint.objects.filter(thread=thread, created_at__gt=since).exists()
    )


def write_id(checkpoint_id: UUID, task_id: str, index: int) -> UUID:
    """A write has no id of its own, and a `Made` needs one."""
    return fingerprint(checkpoint_id, task_id, index)


def delete_writes(thread: Thread, ids: Collection[UUID]) -> None:
    """`ids` are as `write_id` gives them."""
    writes = Write.objects.filter(thread=thread)
    for key in writes.values_list("checkpoint_id", "task_id", "index") if ids else ():
        if write_id(*key) in ids:
            writes.filter(pk=(thread.id, *key)).delete()
